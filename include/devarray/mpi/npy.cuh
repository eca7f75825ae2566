// Each rank reads or writes its own rows of one file.
#pragma once

#include <devarray/mpi/distributed_array.cuh>
#include <devarray/npy.cuh>

#include <optional>

namespace devarray::inline DEVARRAY_ABI {

namespace detail {

/// Writes every rank's rows into a file that rank 0 has made. A rank that can't see that file sends
/// its rows to rank 0, a piece at a time.
template <class T, int N>
void write_rows(const distributed_array<T, N>& array, const std::string& path, std::size_t start,
                const std::string& name, const call_site& where) {
  constexpr index_t piece_size = (index_t{1} << 24) / sizeof(T);
  const rank_group& group = group_of(array, where);
  if (array.size() == 0) return;
  const row_split split{array.shape()[0], group.size()};
  const index_t row_size = array.size() / split.rows;
  const std::vector<int> sees_file = group.gather(int{::access(path.c_str(), F_OK) == 0});
  host_array<T> buffer;
  together(group, [&] { buffer = host_array<T>(std::min(piece_size, split.first(1) * row_size)); });

  joint_call call(group);
  for (int owner = 0; owner < group.size(); ++owner) {
    const int writer = sees_file[owner] != 0 ? owner : 0;
    const index_t first = split.first(owner) * row_size;
    const index_t size = split.first(owner + 1) * row_size - first;
    if (size == 0 || (group.rank() != owner && group.rank() != writer)) continue;
    std::optional<file> out;
    if (group.rank() == writer)
      call.attempt([&] {
        out.emplace(path, "r+b", name, where)
            .skip(start + static_cast<std::size_t>(first) * sizeof(T));
      });
    for (index_t at = 0; at < size; at += piece_size) {
      const std::span piece(buffer.data(),
                            static_cast<std::size_t>(std::min(piece_size, size - at)));
      const auto bytes = static_cast<int>(piece.size_bytes());
      if (group.rank() == owner)
        call.attempt(
            [&] { array.local().ravel()({at, at + piece_size}).copy_to_host(piece, where); });
      if (group.rank() != writer)
        check_mpi(MPI_Ssend(piece.data(), bytes, MPI_BYTE, writer, 0, group.communicator()),
                  "sending rows");
      if (group.rank() != owner)
        check_mpi(MPI_Recv(piece.data(), bytes, MPI_BYTE, owner, 0, group.communicator(),
                           MPI_STATUS_IGNORE),
                  "receiving rows");
      if (out) call.attempt([&] { out->write(piece.data(), piece.size_bytes()); });
    }
    if (out) call.attempt([&] { out->flush(); });
  }
  call.agree();
}

}  // namespace detail

/// Reads a file into an array of its shape. A failure on any rank leaves the array as it was.
template <detail::npy_element T, int N>
void load_npy(const std::filesystem::path& path, distributed_array<T, N>& into,
              const detail::call_site& where = detail::call_site::current()) {
  host_array<T> rows;
  detail::together(group_of(into, where), [&] {
    detail::file in(path, "rb", path.string(), where);
    const npy_header header = detail::read_npy_header(in);
    if (const shape<N> found = detail::npy_shape<N>(in, header); found != into.shape())
      in.fail("its shape is ", found, ", but the array's is ", into.shape());
    rows = detail::read_npy_rows<T>(in, header, into.offset(), into.local().shape(0));
  });
  detail::together(group_of(into, where), [&] { into.local().copy_from_host(rows, where); });
}

/// Reads a file into a new array.
template <detail::npy_element T, int N = 1>
[[nodiscard]] distributed_array<T, N> load_npy(
    MPI_Comm communicator, const std::filesystem::path& path,
    const detail::call_site& where = detail::call_site::current()) {
  shape<N> extents;
  detail::together(detail::rank_group(communicator, where), [&] {
    detail::file in(path, "rb", path.string(), where);
    extents = detail::npy_shape<N>(in, detail::read_npy_header(in));
  });
  distributed_array<T, N> array(communicator, extents, where);
  load_npy(path, array, where);
  return array;
}

/// Saves the whole, through a temporary file, so that a failure on any rank leaves the old one.
template <detail::has_shape X>
  requires detail::distributed<X>
void save_npy(const std::filesystem::path& path, X&& array,
              const detail::call_site& where = detail::call_site::current()) {
  using T = typename std::remove_cvref_t<X>::value_type;
  static_assert(detail::npy_element<T>, "a .npy file can't hold this element type");
  const detail::rank_group& group = group_of(array, where);
  const auto extents = array.shape();
  const std::string header =
      detail::npy_header_text(detail::npy_kind<T>, sizeof(T), {extents.begin(), extents.end()});

  std::optional<detail::replacement> next;
  std::string temporary;
  detail::together(group, [&] {
    if (group.rank() != 0) return;
    if (detail::is_special_file(path))
      throw io_error(path.string() + ": several ranks can write only to a regular file", where);
    next.emplace(path, where).out().write(header.data(), header.size());
    next->out().flush();
    temporary = next->temporary();
  });
  detail::write_rows(array, group.broadcast(temporary, 0), header.size(), path.string(), where);
  detail::together(group, [&] {
    if (next) next->commit();
  });
}

}  // namespace devarray::inline DEVARRAY_ABI
