package web

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
)

const (
	defaultPerPage = 25
	maxPerPage     = 500
)

// paged is one page of a list.
type paged[T any] struct {
	Items []T `json:"items"`
	pager
}

// pager says which part of a list a page holds.
type pager struct {
	Total   int `json:"total"`
	Page    int `json:"page"`
	PerPage int `json:"per_page"`

	First, Last    int    `json:"-"`
	Previous, Next string `json:"-"`
}

// askedPage returns the page that the request names, in a list whose length is not known yet.
func askedPage(r *request) (pager, error) {
	number, err := strconv.ParseUint(cmp.Or(r.query.Get("page"), "1"), 10, 20)
	if err != nil || number == 0 {
		return pager{}, refuse(http.StatusBadRequest, "The page must be a number from 1 to a million.")
	}
	size, err := strconv.Atoi(cmp.Or(r.query.Get("per_page"), strconv.Itoa(defaultPerPage)))
	if err != nil || size < 1 || size > maxPerPage {
		return pager{}, refuse(http.StatusBadRequest, "per_page must be a number from 1 to 500.")
	}
	return pager{Page: int(number), PerPage: size}, nil
}

func (p pager) offset() int { return (p.Page - 1) * p.PerPage }

// within fits the page to a list of that length. Past the end, a program gets no
// items, and a person the last page, as when they have just decided all that was on theirs.
func (p pager) within(r *request, total int) pager {
	if lastPage := max(1, (total+p.PerPage-1)/p.PerPage); !r.isAPI() {
		p.Page = min(p.Page, lastPage)
	}
	from := min(p.offset(), total)
	p.Total, p.First, p.Last = total, from+1, min(from+p.PerPage, total)
	if p.Page > 1 {
		p.Previous = r.with("page", strconv.Itoa(p.Page-1))
	}
	if p.Last < total {
		p.Next = r.with("page", strconv.Itoa(p.Page+1))
	}
	return p
}

// paginate returns the page of all that was asked for.
func paginate[T any](r *request, all []T) (paged[T], error) {
	p, err := askedPage(r)
	if err != nil {
		return paged[T]{}, err
	}
	p = p.within(r, len(all))
	return paged[T]{append([]T{}, all[p.First-1:p.Last]...), p}, nil
}

// keep returns the items that fit, never as nil, and leaves all as it is.
func keep[T any](all []T, fits func(T) bool) []T {
	return slices.DeleteFunc(append([]T{}, all...), func(item T) bool { return !fits(item) })
}
