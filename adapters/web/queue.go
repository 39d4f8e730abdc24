package web

import (
	"cmp"
	"context"
	"net/url"
	"slices"

	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/route"
)

type queueData struct {
	paged[insight.Proposal]
	// Groups are the pending proposals as the page shows them. It never splits a group between two pages.
	Groups paged[group] `json:"-"`
	Tabs   []stateTab   `json:"-"`
	// State is the one that is listed, or "all".
	State string `json:"-"`
}

// group is those members of a group that a search found.
type group struct {
	insight.Group
	// Size counts them all.
	Size int
}

type stateTab struct {
	State string
	Count int
}

const allStates = "all"

// proposals lists the pending ones, unless another state or "all" is asked for.
func (d *Dashboard) proposals(r *request) (any, error) {
	projects, err := d.scope(r)
	if err != nil {
		return nil, err
	}
	stored, err := d.engine.Queue().List(r.Context(), route.Filter{Projects: projects})
	if err != nil {
		return nil, err
	}
	matches := search(r.query)
	found := keep(stored, func(p route.Proposal) bool { return matches(searchedText(p)...) })
	data := queueData{State: cmp.Or(r.query.Get("state"), string(route.Pending)), Tabs: stateTabs(found)}

	var listed []insight.Proposal
	if data.State == string(route.Pending) {
		groups, err := d.backlog(r.Context(), projects, r.query)
		if err != nil {
			return nil, err
		}
		if data.Groups, err = paginate(r, groups); err != nil {
			return nil, err
		}
		listed = membersOf(groups)
	} else {
		for _, p := range found {
			if data.State == allStates || data.State == string(p.State) {
				listed = append(listed, insight.Proposal{Proposal: p})
			}
		}
	}
	data.paged, err = paginate(r, listed)
	return data, err
}

func searchedText(p route.Proposal) []string {
	fields := []string{p.ID, p.String(), p.Message, p.Pattern.Text, p.Owner, p.Decision.By, string(p.Kind), p.Project}
	if p.Change != nil {
		fields = append(fields, p.Change.Path)
	}
	return fields
}

func stateTabs(all []route.Proposal) []stateTab {
	counts := map[route.State]int{}
	for _, p := range all {
		counts[p.State]++
	}
	var tabs []stateTab
	for _, state := range route.States() {
		tabs = append(tabs, stateTab{string(state), counts[state]})
	}
	return append(tabs, stateTab{allStates, len(all)})
}

// backlog returns the pending proposals that the query's search finds, as "review list" groups and orders them.
func (d *Dashboard) backlog(ctx context.Context, projects []string, query url.Values) ([]group, error) {
	backlog, err := insight.Pending(ctx, d.engine.Store(), d.asking(projects))
	if err != nil {
		return nil, err
	}
	matches := search(query)
	var groups []group
	for _, g := range backlog {
		size := len(g.Members)
		g.Members = keep(g.Members, func(p insight.Proposal) bool { return matches(searchedText(p.Proposal)...) })
		if len(g.Members) > 0 {
			groups = append(groups, group{g, size})
		}
	}
	return groups, nil
}

func membersOf(groups []group) []insight.Proposal {
	var members []insight.Proposal
	for _, g := range groups {
		members = append(members, g.Members...)
	}
	return members
}

// OnPage returns the proposals of the groups that are shown.
func (q queueData) OnPage() []insight.Proposal { return membersOf(q.Groups.Items) }

// following returns the pending proposal to look at after p, in the order and the search of
// the list. Once p is decided it has no place there, so its page remembers which one followed it.
func (d *Dashboard) following(
	ctx context.Context, list url.Values, p route.Proposal, remembered string,
) (*insight.Proposal, error) {
	projects := d.options.Projects
	if project := list.Get("project"); project != "" && d.shows(project) {
		projects = []string{project}
	}
	groups, err := d.backlog(ctx, projects, list)
	if err != nil {
		return nil, err
	}
	pending := membersOf(groups)
	placeOf := func(id string) int {
		return slices.IndexFunc(pending, func(other insight.Proposal) bool { return other.ID == id })
	}
	next := max(placeOf(remembered), 0)
	if own := placeOf(p.ID); own >= 0 {
		next = (own + 1) % len(pending)
	}
	if len(pending) == 0 || pending[next].ID == p.ID {
		return nil, nil
	}
	return &pending[next], nil
}
