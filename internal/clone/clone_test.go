package clone

import (
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
)

// fill sets every string that v can reach, and makes each pointer and slice on the
// way if it is missing. So a field that is added later is covered without a word here.
func fill(t *testing.T, v reflect.Value, text string) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(text)
	case reflect.Uint8:
		v.SetUint(uint64(text[0]))
	case reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		fill(t, v.Elem(), text)
	case reflect.Slice:
		if v.IsNil() {
			v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		}
		for i := range v.Len() {
			fill(t, v.Index(i), text)
		}
	case reflect.Struct:
		for _, field := range v.Fields() {
			if field.CanSet() {
				fill(t, field, text)
			}
		}
	case reflect.Map:
		if v.IsNil() {
			v.Set(reflect.MakeMap(v.Type()))
		}
		v.SetMapIndex(reflect.ValueOf("key"), reflect.ValueOf(text))
	case reflect.Interface, reflect.Func, reflect.Chan:
		require.Fail(t, "teach this test, and the package, to copy a "+v.Type().String())
	}
}

func sharesNothing[T any](t *testing.T, clone func(T) T) {
	t.Helper()
	var original, want T
	fill(t, reflect.ValueOf(&original).Elem(), "original")
	fill(t, reflect.ValueOf(&want).Elem(), "original")
	copied := clone(original)
	assert.Equal(t, want, copied)
	fill(t, reflect.ValueOf(&copied).Elem(), "edited")
	assert.Equal(t, want, original)
}

func TestACopySharesNothing(t *testing.T) {
	sharesNothing(t, func(c *evidence.Case) *evidence.Case {
		results := slices.Clone(c.Run.Results)
		Detach(results)
		return Case(c, results)
	})
	sharesNothing(t, Score)
	sharesNothing(t, Verdict)
}
