package main

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/flakewarden/flakewarden/internal/snapshot/similarity"
	"github.com/flakewarden/flakewarden/internal/text"
)

type site struct {
	Candidates []record     `json:"candidates"`
	Cases      []oldElement `json:"cases"`
}

// record is what the data says of an element.
type record struct {
	similarity.Element
	IsButton bool `json:"is_button"`
	// IDPath leads from the nearest ancestor that has an id, as in //*[@id='menu']/li[2].
	IDPath string `json:"id_xpath"`
}

type oldElement struct {
	Old    record `json:"old"`
	Answer int    `json:"answer"`
}

func readSites(path string) ([]site, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var r io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		r, err = gzip.NewReader(file)
		if err != nil {
			return nil, err
		}
	}
	var sites []site
	for decoder := json.NewDecoder(text.NewReader(r)); ; {
		var s site
		if err := decoder.Decode(&s); errors.Is(err, io.EOF) {
			return sites, nil
		} else if err != nil {
			return nil, fmt.Errorf("site %d: %w", len(sites)+1, err)
		}
		for _, c := range s.Cases {
			if c.Answer < 0 || c.Answer >= len(s.Candidates) {
				return nil, fmt.Errorf("site %d: answer %d is not one of its %d candidates",
					len(sites)+1, c.Answer, len(s.Candidates))
			}
		}
		sites = append(sites, s)
	}
}

// pairs returns the features of each case's old element with each candidate.
func (s *site) pairs(boxes bool) [][]similarity.Vector {
	candidates := make([]*similarity.Profile, len(s.Candidates))
	for i, candidate := range s.Candidates {
		candidates[i] = similarity.NewProfile(candidate.Element)
	}
	pairs := make([][]similarity.Vector, len(s.Cases))
	for i, c := range s.Cases {
		if !boxes {
			c.Old.Box = [4]float64{}
		}
		old := similarity.NewProfile(c.Old.Element)
		for _, candidate := range candidates {
			pairs[i] = append(pairs[i], similarity.Compare(old, candidate))
		}
	}
	return pairs
}

// nested reports whether two candidates are the same, or one holds the other.
func (s *site) nested(i, j int) bool { return nested(s.Candidates[i], s.Candidates[j]) }

func nested(a, b record) bool {
	x, y := a.XPath+"/", b.XPath+"/"
	return strings.HasPrefix(x, y) || strings.HasPrefix(y, x)
}
