package uipathapi

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"time"
)

const (
	pageSize = 100
	// maxPages ends a listing that never would.
	maxPages = 10_000
)

// Rows returns one page of an OData reply.
func Rows[T any](ctx context.Context, c *Client, path string, query url.Values) ([]T, error) {
	var page struct{ Value *[]T }
	if err := c.Get(ctx, path, query, &page); err != nil {
		return nil, err
	} else if page.Value == nil {
		return nil, Unexpected(http.MethodGet, path, `no "value" list`)
	}
	return *page.Value, nil
}

// ODataPages hands each page of an Orchestrator listing to visit, while that returns true.
func ODataPages[T any](ctx context.Context, c *Client, path string, query url.Values, visit func([]T) bool) error {
	return pages(path, query, "$", visit, func(query url.Values) ([]T, bool, error) {
		rows, err := Rows[T](ctx, c, path, query)
		return rows, len(rows) >= pageSize, err
	})
}

// Pages hands each page of a Test Manager listing to visit, while that returns true.
func Pages[T any](ctx context.Context, c *Client, path string, query url.Values, visit func([]T) bool) error {
	return pages(path, query, "", visit, func(query url.Values) ([]T, bool, error) {
		var page struct {
			Data   *[]T
			Paging struct{ NextPage *bool }
		}
		switch err := c.Get(ctx, path, query, &page); {
		case err != nil:
			return nil, false, err
		case page.Data == nil:
			return nil, false, Unexpected(http.MethodGet, path, `no "data" list`)
		case page.Paging.NextPage == nil:
			return nil, false, Unexpected(http.MethodGet, path, `no "paging.nextPage"`)
		}
		return *page.Data, *page.Paging.NextPage, nil
	})
}

func pages[T any](
	path string, query url.Values, prefix string,
	visit func([]T) bool, get func(url.Values) (rows []T, more bool, err error),
) error {
	var previous []T
	skip := 0
	for range maxPages {
		paged := url.Values{prefix + "top": {strconv.Itoa(pageSize)}, prefix + "skip": {strconv.Itoa(skip)}}
		maps.Copy(paged, query)
		rows, more, err := get(paged)
		switch {
		case err != nil:
			return err
		case more && (len(rows) == 0 || reflect.DeepEqual(rows, previous)):
			return Unexpected(http.MethodGet, path, fmt.Sprintf("the listing does not advance past row %d", skip))
		case !visit(rows) || !more:
			return nil
		}
		previous, skip = rows, skip+len(rows)
	}
	return Unexpected(http.MethodGet, path, fmt.Sprintf("more than %d pages", maxPages))
}

// Equals returns an OData query for the rows whose field has the value.
func Equals(field, value string) url.Values {
	return url.Values{"$filter": {field + " eq '" + strings.ReplaceAll(value, "'", "''") + "'"}}
}

// Time is a timestamp as .NET writes it: with a zone or, meaning UTC, without.
type Time struct{ time.Time }

// UnmarshalJSON implements [json.Unmarshaler].
func (t *Time) UnmarshalJSON(data []byte) (err error) {
	var s string
	if err := json.Unmarshal(data, &s); err != nil || s == "" {
		return err
	}
	if t.Time, err = time.Parse(time.RFC3339, s); err != nil {
		t.Time, err = time.Parse("2006-01-02T15:04:05", s)
	}
	t.Time = t.UTC()
	return err
}

// Enum is a value that comes as a word or, from some routes, as a number.
type Enum string

// UnmarshalJSON implements [json.Unmarshaler].
func (e *Enum) UnmarshalJSON(data []byte) error {
	if _, err := strconv.Atoi(string(data)); err == nil {
		*e = Enum(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(e))
}

// Is reports whether e is one of the values, in any letter case.
func (e Enum) Is(values ...string) bool {
	for _, value := range values {
		if strings.EqualFold(string(e), value) {
			return true
		}
	}
	return false
}
