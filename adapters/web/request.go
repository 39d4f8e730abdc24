package web

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

type request struct {
	*http.Request
	// path is below the prefix, and has no leading slash.
	path    string
	query   url.Values
	visitor visitor
}

// scope returns the projects that a listing covers: nil for all.
func (d *Dashboard) scope(r *request) ([]string, error) {
	if r.query.Get("project") == "" {
		return d.options.Projects, nil
	}
	project, err := d.project(r)
	return []string{project}, err
}

// project returns the project that a single test or run belongs to.
func (d *Dashboard) project(r *request) (string, error) {
	project := r.query.Get("project")
	if project == "" && len(d.options.Projects) == 1 {
		project = d.options.Projects[0]
	}
	if !d.shows(project) {
		return "", refuse(http.StatusNotFound, "There is no such project here.")
	}
	return project, nil
}

func (d *Dashboard) shows(project string) bool {
	return d.options.Projects == nil || slices.Contains(d.options.Projects, project)
}

// search returns a test of whether some fields hold every word that was searched for.
func (r *request) search() func(fields ...string) bool {
	words := strings.Fields(strings.ToLower(r.query.Get("q")))
	return func(fields ...string) bool {
		if len(words) == 0 {
			return true
		}
		all := strings.ToLower(strings.Join(fields, " "))
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(all, word) })
	}
}

// with returns the address of this page with one parameter changed, from its first item on.
func (r *request) with(name, value string) string {
	query := maps.Clone(r.query)
	query.Del("page")
	query.Set(name, value)
	return link("./"+r.path, query)
}

// link leaves out the parameters that are empty.
func link(page string, query url.Values) string {
	query = maps.Clone(query)
	maps.DeleteFunc(query, func(_ string, values []string) bool { return len(values) == 0 || values[0] == "" })
	if len(query) == 0 {
		return page
	}
	return page + "?" + query.Encode()
}

// redirect keeps the address relative, which http.Redirect would resolve without the prefix.
func redirect(w http.ResponseWriter, to string) {
	w.Header().Set("Location", to)
	w.WriteHeader(http.StatusSeeOther)
}

const (
	defaultPerPage = 25
	maxPerPage     = 500
)

// paged is one page of a list.
type paged[T any] struct {
	Items   []T `json:"items"`
	Total   int `json:"total"`
	Page    int `json:"page"`
	PerPage int `json:"per_page"`

	First, Last    int    `json:"-"`
	Previous, Next string `json:"-"`
}

// paginate returns the page that was asked for, which past the end has no items.
func paginate[T any](r *request, all []T) (paged[T], error) {
	number, err := strconv.ParseUint(cmp.Or(r.query.Get("page"), "1"), 10, 20)
	if err != nil || number == 0 {
		return paged[T]{}, refuse(http.StatusBadRequest, "The page must be a number from 1 to a million.")
	}
	size, err := strconv.Atoi(cmp.Or(r.query.Get("per_page"), strconv.Itoa(defaultPerPage)))
	if err != nil || size < 1 || size > maxPerPage {
		return paged[T]{}, refuse(http.StatusBadRequest, "per_page must be a number from 1 to 500.")
	}
	p := paged[T]{Total: len(all), Page: int(number), PerPage: size}
	from := min((p.Page-1)*size, len(all))
	p.First, p.Last = from+1, min(from+size, len(all))
	p.Items = append([]T{}, all[from:p.Last]...)
	if p.Page > 1 && len(all) > 0 {
		p.Previous = r.with("page", strconv.Itoa(min(p.Page-1, (len(all)+size-1)/size)))
	}
	if p.Last < len(all) {
		p.Next = r.with("page", strconv.Itoa(p.Page+1))
	}
	return p, nil
}
