package syntax

import (
	"context"
	"slices"
	"strings"
)

// Role is a set of things that a node does, in any language. Rules speak of
// roles, and each language's Vocabulary says which of its calls play them.
type Role uint64

// The roles.
const (
	Sleep     Role = 1 << iota // blocks for a fixed time
	Clock                      // reads the date or time
	Stopwatch                  // reads a clock that only measures intervals
	Since                      // gives the time since an earlier reading
	Timer                      // schedules work for later
	Deadline                   // gives up after a time
	FakeClock                  // replaces real time
	FixedDate                  // replaces only what a Clock reads
	Poll                       // retries until a condition holds
	Assert                     // checks something
	Equal                      // compares exactly
	Loose                      // compares with a tolerance, or ignoring order
	Raises                     // expects an error
	Fail                       // fails the test outright
	Random                     // draws from a shared generator
	Seed                       // seeds or makes a generator
	SetEnv                     // changes the process's environment
	Chdir                      // changes the working directory
	Sandbox                    // changes the environment or directory, and undoes that itself
	Cleanup                    // runs when the test ends
	Write                      // assigns
	Append                     // adds to a collection, in order
	Iterate                    // loops over a collection
	Unordered                  // gives a collection in no fixed order
	Sequence                   // fixes a collection's order in a list or a string
	Sort                       // orders a collection
	Open                       // acquires something that must be closed
	Close                      // releases it
	WriteFile                  // creates, changes or removes the path that it is given
	JoinPath                   // makes a path of its arguments
	TempPath                   // makes a unique temporary path
	TempRoot                   // gives the temporary folder that all programs share
	Request                    // contacts the address that it is given
	Address                    // wraps an address for a later Request
	Listen                     // binds the address that it is given
	MockNet                    // intercepts network calls
	Spawn                      // starts concurrent work
	Promise                    // gives a result that must be awaited
	Join                       // waits for concurrent work
	Signal                     // tells a waiter that work is done
	Lock                       // guards shared state
	Parallel                   // lets tests run at the same time
	Subtest                    // runs the function that it is given as part of the test
	Process                    // starts another program
	Mock                       // makes a test double
	Skip                       // skips the test
	RealClock                  // undoes a FakeClock
	Halt                       // ends the goroutine that calls it, meaning to end the test
	Detach                     // runs the function that it is given on a goroutine of its own
	Hook                       // runs the function that it is given before or after tests
	Group                      // declares the tests in the function that it is given
	Remote                     // is carried out by a browser's driver, in real time
	Queued                     // is a command that the framework runs in its turn
	Action                     // acts on a page, as a user does
	Read                       // gives a page's state at one instant
	Handle                     // holds on to the elements that a page has at one instant
	Event                      // waits for something that has yet to happen
	Repeat                     // runs the check that it is given until that passes
	Outside                    // calls a Helper
)

// Ambient holds the roles that hold for a whole test, wherever they are played.
const Ambient = FakeClock | FixedDate | MockNet | Seed

// Vocabulary gives roles to calls. A key is a resolved Path ("time.Sleep"), every
// function of one ("math/rand.*"), or a last name on any receiver or none
// (".Close"). The most specific key wins.
type Vocabulary map[string]Role

// NewVocabulary inverts lists of keys, separated by spaces. Keys listed under 0
// are exceptions to a less specific key.
func NewVocabulary(keys map[Role]string) Vocabulary {
	v := Vocabulary{}
	for role, list := range keys {
		for key := range strings.FieldsSeq(list) {
			v[key] |= role
		}
	}
	return v
}

func (v Vocabulary) lookup(path, name string) (Role, bool) {
	if role, ok := v[path]; ok {
		return role, true
	}
	if dot := strings.LastIndexByte(path, '.'); dot > 0 {
		if role, ok := v[path[:dot+1]+"*"]; ok {
			return role, true
		}
	}
	role, ok := v["."+name]
	return role, ok
}

// Language is a front end: all that rules need to know about one language.
type Language struct {
	Name string
	// Parse builds the tree of a file, which need not be valid. It is nil in a
	// build that lacks the parser.
	Parse      func(ctx context.Context, name string, src []byte) (*File, error)
	Vocabulary Vocabulary
	// Refine gives a linked node the roles that its name alone does not tell.
	Refine func(*Node)
	// Frameworks, if set, then gives the roles that depend on what else the file does.
	Frameworks func(*File)
	// Tests finds a linked file's tests and their fixtures.
	Tests func(*File) []*Test
	// GoesOn reports whether a test may go on after it has failed in a statement that makes these calls.
	GoesOn func(calls []*Node) bool
	// Tick is the seconds that a bare number means as a duration.
	Tick float64
	// Units gives the seconds in each named unit of time.
	Units map[string]float64
	// AssignDeclares is set where a first assignment makes a variable of the whole function.
	AssignDeclares bool
	// PackageScope is set where a name that the file does not declare is a variable of a sibling file.
	PackageScope bool
}

// MaxDepth is the nesting past which front ends drop source and report it as broken.
const MaxDepth = 1000

// File is a parsed source file.
type File struct {
	Root     *Node
	Comments []Comment
	// Broken is the first line that could not be parsed, or 0.
	Broken int

	Language *Language
	Tests    []*Test
	// Imported holds the roles that importing a module gives to every test.
	Imported Role

	nodes   []*Node
	classes map[string]*Node
	methods map[string]*Node // by "Class().name"
	yields  map[*Node]*Node  // the first of each function
	units   map[*Node]*unit
	helpers map[*Node]*Helper // by call
}

// Comment is a comment, with its markers.
type Comment struct {
	Line, EndLine int
	Text          string
}

// CommentsOn returns the comments that start on a line from first up to, but not including, end.
func (f *File) CommentsOn(first, end int32) []Comment {
	at := func(line int32) int {
		i, _ := slices.BinarySearchFunc(f.Comments, int(line), func(c Comment, line int) int { return c.Line - line })
		return i
	}
	return f.Comments[at(first):at(max(first, end))]
}

// Lineage returns a class and those of its bases that the file declares.
func (f *File) Lineage(class *Node) []*Node {
	const limit = 16 // source that does not compile may inherit in a circle
	line := []*Node{class}
	for i := 0; i < len(line) && len(line) < limit; i++ {
		for _, base := range line[i].Only(Name) {
			if c := f.classes[base.Text]; c != nil && c != line[i] {
				line = append(line, c)
			}
		}
	}
	return line
}
