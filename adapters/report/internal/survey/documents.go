package survey

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/flakewarden/flakewarden/internal/parse"
)

// readJSON takes one value or many, as JSON Lines has.
func readJSON(r io.Reader, t *tree) error {
	defer t.close()
	dec := json.NewDecoder(r)
	for dec.More() {
		if err := readValue(dec, t, "", 0); err != nil {
			return err
		}
	}
	return nil
}

// readValue gives the items of an array the array's key.
func readValue(dec *json.Decoder, t *tree, key string, depth int) error {
	token, err := dec.Token()
	switch value := token.(type) {
	case string:
		t.set(key, value)
	case bool:
		t.set(key, strconv.FormatBool(value))
	case json.Delim:
		if depth == parse.MaxDepth {
			return parse.ErrDepth
		}
		return readMembers(dec, t, key, depth, value == '{')
	}
	return err
}

func readMembers(dec *json.Decoder, t *tree, key string, depth int, isObject bool) error {
	if isObject {
		if err := t.enter(key); err != nil {
			return err
		}
		defer t.leave()
	}
	for dec.More() {
		if isObject {
			token, err := dec.Token()
			if err != nil {
				return err
			}
			key, _ = token.(string)
		}
		if err := readValue(dec, t, key, depth+1); err != nil {
			return err
		}
	}
	_, err := dec.Token()
	return err
}

func readXML(r io.Reader, t *tree) error {
	defer t.close()
	dec := xml.NewDecoder(r)
	dec.Strict = false
	dec.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	said := ""
	for {
		token, err := dec.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			if err := t.enter(token.Name.Local); err != nil {
				return err
			}
			for _, a := range token.Attr {
				t.set(a.Name.Local, a.Value)
			}
			said = ""
		case xml.CharData:
			said = strings.TrimSpace(string(token))
		case xml.EndElement:
			t.top().filled = true
			if t.leave(); said != "" {
				t.set(token.Name.Local, said)
			}
			said = ""
		}
	}
}
