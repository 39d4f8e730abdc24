package sqlstore

import (
	"bytes"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/precedent"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/internal/sqlstore/codec"
	"github.com/flakewarden/flakewarden/internal/symptom"
)

// resign signs every stored failure as a new one would be, and brings the precedents up to date.
// It holds one project's names and precedents at a time, as a triage does, and a page of its runs.
func (t *tx) resign() error {
	projects, err := t.projects(nil)
	if err != nil {
		return err
	}
	for _, p := range projects {
		if err := t.resignProject(p); err != nil {
			return err
		}
	}
	return nil
}

func (t *tx) resignProject(p project) error {
	// An older program that has the store open knows nothing of the upgrade's own lock.
	if _, err := t.lockProject(p.name); err != nil {
		return err
	}
	var stored []evidence.Record
	for _, kind := range []string{record.Confirmed, record.Proved} {
		prefix := record.Key(kind, p.name)
		some, err := t.records(prefix, prefix+afterKeys, t.dialect.ForUpdate)
		if err != nil {
			return err
		}
		stored = append(stored, some...)
	}
	precedents, err := precedent.NewResigner(stored)
	if err != nil {
		return err
	}
	only := map[int64]project{p.id: p}
	ids, err := t.matchingRuns(only, evidence.RunQuery{})
	if err != nil {
		return err
	}
	names := t.namesOnDemand(p)
	for ids := range slices.Chunk(ids, wholePage) {
		page, err := t.loadRuns(only, ids, false)
		if err != nil {
			return err
		}
		for id, loaded := range page {
			precedents.Read(loaded.run) // It finds a failure by the signature that it had.
			if !signAgain(loaded.run.Results) {
				continue
			}
			if err := t.saveSignatures(id, loaded, names); err != nil {
				return err
			}
		}
	}
	current, err := precedents.Records()
	if err != nil {
		return err
	}
	return t.put(changes(stored, current))
}

// namesOnDemand returns a function that reads each block of the project's names once.
func (t *tx) namesOnDemand(p project) func(block int) (codec.Names, error) {
	read := map[int]codec.Names{}
	return func(block int) (codec.Names, error) {
		if read[block] != nil {
			return read[block], nil
		}
		names, err := t.names(p, []int{block})
		read[block] = names[block]
		return read[block], err
	}
}

// signAgain reports whether any signature changed.
func signAgain(results []evidence.Result) (changed bool) {
	signatures := map[[2]string]evidence.Signature{} // Version 1 has no Source.
	for i := range results {
		r := &results[i]
		if r.Outcome != evidence.Fail {
			continue
		}
		said := [2]string{r.Message, r.Stack}
		if _, known := signatures[said]; !known {
			signatures[said] = symptom.Sign(*r)
		}
		changed = changed || r.Signature != signatures[said]
		r.Signature = signatures[said]
	}
	return changed
}

// saveSignatures leaves the run's stamp. Every copy with that stamp is signed alike when it
// is upgraded or merged, so a merge may go on skipping those that came from one file.
func (t *tx) saveSignatures(id int64, loaded *loadedRun, names func(int) (codec.Names, error)) error {
	if err := t.readSlices(id, loaded); err != nil {
		return err
	}
	details, changed, err := t.packer.Resign(loaded.summary, loaded.run, loaded.slices, names)
	if err != nil {
		return err
	}
	for _, slice := range changed {
		const update = "UPDATE flakewarden_slices SET data = $2 WHERE id = $1"
		if err := t.exec(update, sliceID(id, slice.Block), slice.Data); err != nil {
			return err
		}
	}
	return t.exec("UPDATE flakewarden_runs SET details = $2 WHERE id = $1", id, details)
}

// changes returns what to put so that the current records take the place of the stored ones.
func changes(stored, current []evidence.Record) (puts []evidence.Record) {
	left := make(map[string]evidence.Record, len(stored))
	for _, r := range stored {
		left[r.Key] = r
	}
	for _, r := range current {
		if old := left[r.Key]; !bytes.Equal(old.Value, r.Value) {
			puts = append(puts, evidence.Record{Key: r.Key, Value: r.Value, Version: old.Version})
		}
		delete(left, r.Key)
	}
	for _, r := range left {
		puts = append(puts, evidence.Record{Key: r.Key, Version: r.Version})
	}
	return puts
}
