// Command locators measures the element matcher on pages before and after a redesign.
//
//	go run ./eval/locators [-fit] FILE
//
// FILE is JSON Lines, gzipped if its name ends in .gz. A line is a site:
// "candidates" are the elements of its new page, and each of its "cases" has
// "old", an element of the old page, and "answer", an index into the candidates.
// Each case is also tried with the answer, its ancestors and its descendants
// taken away, where the right reply is that the element is gone.
//
// With -fit it fits the matcher's weights afresh, and prints them with the counts
// that they reach when each site is judged by weights fitted to the others.
package main

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/flakewarden/flakewarden/internal/snapshot/similarity"
	"github.com/flakewarden/flakewarden/internal/text"
)

func main() {
	refit := flag.Bool("fit", false, "fit the weights, and cross-validate them by site")
	flag.Parse()
	if err := run(os.Stdout, flag.Args(), *refit); err != nil {
		fmt.Fprintln(os.Stderr, "locators:", err)
		os.Exit(2)
	}
}

func run(out io.Writer, args []string, refit bool) error {
	if len(args) != 1 {
		return errors.New("usage: locators [-fit] FILE")
	}
	sites, err := readSites(args[0])
	if err != nil {
		return fmt.Errorf("%s: %w", args[0], err)
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	if refit {
		return encoder.Encode(crossValidate(sites))
	}
	var total counts
	for _, s := range sites {
		total.add(s.trials(true), similarity.Best)
	}
	return encoder.Encode(total)
}

type site struct {
	Candidates []similarity.Element `json:"candidates"`
	Cases      []struct {
		Old    similarity.Element `json:"old"`
		Answer int                `json:"answer"`
	} `json:"cases"`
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

// trial is a case as the matcher sees it: with all candidates, and with the answer gone.
type trial struct {
	old          *similarity.Profile
	all, without []*similarity.Profile
	answer       int
}

func (s site) trials(boxes bool) []trial {
	all := make([]*similarity.Profile, len(s.Candidates))
	for i, candidate := range s.Candidates {
		all[i] = similarity.NewProfile(candidate)
	}
	var trials []trial
	for _, c := range s.Cases {
		if !boxes {
			c.Old.Box = [4]float64{}
		}
		t := trial{old: similarity.NewProfile(c.Old), all: all, answer: c.Answer}
		answer := s.Candidates[c.Answer].XPath + "/"
		for i, candidate := range s.Candidates {
			if path := candidate.XPath + "/"; !strings.HasPrefix(path, answer) && !strings.HasPrefix(answer, path) {
				t.without = append(t.without, all[i])
			}
		}
		trials = append(trials, t)
	}
	return trials
}

type counts struct {
	Cases            int `json:"cases"`
	FirstChoiceRight int `json:"first_choice_right"`
	OfferedRight     int `json:"offered_right"`
	OfferedWrong     int `json:"offered_wrong"`
	OfferedWhenGone  int `json:"offered_when_gone"`
}

func (c *counts) add(trials []trial, best func(*similarity.Profile, []*similarity.Profile) (int, bool)) {
	for _, t := range trials {
		c.Cases++
		choice, offered := best(t.old, t.all)
		if choice == t.answer {
			c.FirstChoiceRight++
		}
		if offered && choice == t.answer {
			c.OfferedRight++
		} else if offered {
			c.OfferedWrong++
		}
		if _, offered := best(t.old, t.without); offered {
			c.OfferedWhenGone++
		}
	}
}
