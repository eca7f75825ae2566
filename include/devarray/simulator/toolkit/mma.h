#error "the devarray simulator has no tensor cores"
