package uipathapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
)

// claimLasts is longer than a create can take with all its retries, and than any listing lags.
const claimLasts = 15 * time.Minute

// ErrClaimed means that another attempt to create the same thing may still get through.
var ErrClaimed = errors.New("an earlier attempt may still get through, so it is not repeated yet; " +
	"run this again in 15 minutes")

// Once creates a thing at most once, on a service that has no idempotency keys.
// The attempt is claimed in the store first, so that neither a lost reply, a crash
// nor a second process leads to a twin.
type Once struct {
	Records evidence.Records
	Key     string
	Now     time.Time
	// Place says where the thing is put, if that may differ between attempts.
	Place string
	// Find looks for the thing in a place, and returns its ID or "".
	Find func(ctx context.Context, place string) (string, error)
	// Create returns the new thing's ID.
	Create func(ctx context.Context) (string, error)
}

type claim struct {
	Time  time.Time `json:"time"`
	Place string    `json:"place,omitempty"`
	// ID is empty until the thing is known to exist.
	ID string `json:"id,omitempty"`
}

// Do returns the thing's ID, and whether this call created it.
func (o Once) Do(ctx context.Context) (id string, created bool, err error) {
	held, version, err := record.Get[claim](ctx, o.Records, o.Key)
	if err != nil || held.ID != "" {
		return held.ID, false, err
	}
	attempted := !held.Time.IsZero()
	id, err = o.Find(ctx, cmp.Or(held.Place, o.Place))
	switch {
	case id != "":
		return id, false, o.settle(ctx, claim{Time: o.Now, ID: id})
	case err != nil && attempted:
		return "", false, fmt.Errorf("look for the outcome of an earlier attempt: %w", err)
	case attempted && o.Now.Sub(held.Time) < claimLasts:
		return "", false, ErrClaimed
	}
	// With no earlier attempt there is no twin to fear, even if Find failed.
	mine, err := record.Encode(o.Key, version, claim{Time: o.Now, Place: o.Place})
	if err != nil {
		return "", false, err
	}
	if err := o.Records.Put(ctx, mine); errors.Is(err, evidence.ErrConflict) {
		return "", false, ErrClaimed
	} else if err != nil {
		return "", false, err
	}
	id, err = o.create(ctx)
	return id, id != "", err
}

func (o Once) create(ctx context.Context) (string, error) {
	id, err := o.Create(ctx)
	if err != nil && !Uncertain(err) {
		return "", errors.Join(err, o.settle(ctx, claim{}))
	}
	if err != nil {
		if id, _ = o.Find(ctx, o.Place); id == "" {
			return "", fmt.Errorf("%w; it may have got through, so the next run looks before it tries again", err)
		}
	}
	return id, o.settle(ctx, claim{Time: o.Now, ID: id})
}

// settle writes the outcome even if ctx has ended, since the service has acted.
func (o Once) settle(ctx context.Context, outcome claim) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	return record.Update(ctx, o.Records, o.Key, func(held *claim, _ bool) (bool, error) {
		open := held.ID == ""
		*held = outcome
		return open, nil
	})
}
