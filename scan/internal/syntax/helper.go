package syntax

// Helper is what a file knows of a function in another file, and of all that the function calls.
type Helper struct {
	Name  string
	Roles Role
	Async bool
	// Pause is the first fixed sleep that a caller has to sit through, if any.
	Pause *Pause
	// OnlySleeps is set if the Pause is all that it does.
	OnlySleeps bool
}

// Pause is a fixed sleep in another file.
type Pause struct {
	// File is its path from the project's root.
	File string
	Line int
	// Seconds is 0 if the length is not constant.
	Seconds float64
}

// Fixture is set-up that another file does for a test.
type Fixture struct {
	*Helper
	// At is what asks for it in the test's file, or the file's Root if nothing has to.
	At *Node
}

// SetHelper notes what a Call runs. It comes before [File.FindTests].
func (n *Node) SetHelper(h *Helper) {
	n.file.helpers[n] = h
	n.Roles |= Outside
	if h.Async {
		n.Roles |= Promise
	}
	if h.OnlySleeps {
		n.Roles |= Sleep | h.Roles&Remote
	}
}

// Helper returns the function of another file that a Call runs, or nil.
func (n *Node) Helper() *Helper { return n.file.helpers[n] }

func (n *Node) borrowedRoles() Role {
	if !n.Is(Outside) {
		return 0
	}
	return n.Helper().Roles & Ambient
}

// Borrow adds a fixture of another file to a test.
func (t *Test) Borrow(h *Helper, at *Node) {
	t.Borrowed = append(t.Borrowed, Fixture{h, at})
	roles := h.Roles & Ambient
	if t.wantsRealTime() {
		roles &^= FakeClock
	}
	t.Roles |= roles
}

// wantsRealTime reports whether the test, or the group around it, turns fake timers off other than to clean up.
func (t *Test) wantsRealTime() bool {
	byGroup := t.Has(RealClock) && !t.Any(RealClock, t.InCleanup)
	return byGroup || t.Any(RealClock, func(n *Node) bool { return !t.InCleanup(n) })
}
