package evidence

// Signature identifies a way of failing, whatever the ports, ids, addresses,
// times, temporary paths and line numbers of one occurrence. It is zero for a
// failure that says too little to be told from others, and then matches nothing.
type Signature struct {
	// Exact covers each failure of the attempt: what it says, the line that asserted
	// it, and the top frames of the project's own code.
	Exact string `json:"exact,omitempty"`
	// Loose also ignores the values in what they say, and all but its start.
	Loose string `json:"loose,omitempty"`
}

// Same reports whether s and t are known to be the same failure.
func (s Signature) Same(t Signature) bool { return s.Exact != "" && s.Exact == t.Exact }

// Alike reports whether s and t are the same failure but for the values in the message.
func (s Signature) Alike(t Signature) bool { return s.Loose != "" && s.Loose == t.Loose }
