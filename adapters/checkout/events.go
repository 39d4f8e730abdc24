package checkout

import (
	"context"
	"errors"
	"time"

	"github.com/flakewarden/flakewarden/adapters/events"
)

// Events returns those of the store that follow the cursor or, if it is empty, all.
func (c *Checkout) Events(ctx context.Context, cursor string) (_ []events.Event, err error) {
	e, err := c.OpenHistory(ctx)
	if err != nil {
		return nil, err
	}
	defer e.closeAfter(&err)
	return events.Feed{Engine: e.Engine, Projects: c.Projects(), Now: c.options.Now}.After(ctx, cursor)
}

// deliveryTimeout keeps a slow receiver from holding up a build. What is left goes with the next delivery.
const deliveryTimeout = 30 * time.Second

// PostEvents sends a webhook the project's events that it has not had, signed with
// $FLAKEWARDEN_WEBHOOK_SECRET. No setting holds the URL: a change could send them anywhere.
func (c *Checkout) PostEvents(ctx context.Context, url string) (err error) {
	hook := events.Webhook{URL: url, Secret: c.options.Getenv("FLAKEWARDEN_WEBHOOK_SECRET")}
	if hook.Secret == "" {
		return errors.New("FLAKEWARDEN_WEBHOOK_SECRET is not set, and nothing is posted unsigned")
	}
	e, err := c.OpenHistory(ctx)
	if err != nil {
		return err
	}
	defer e.closeAfter(&err)
	feed := events.Feed{Engine: e.Engine, Now: c.options.Now}
	if isAddress(c.settings.DB) || c.settings.Project != nil { // Other repositories' events are not for this receiver.
		feed.Projects = []string{c.Project(ctx)}
	}
	ctx, cancel := context.WithTimeout(ctx, deliveryTimeout)
	defer cancel()
	return hook.Deliver(ctx, feed)
}
