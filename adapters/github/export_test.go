package github

import (
	"context"
	"time"
)

// SetSleep replaces the client's waiting.
func (c *Client) SetSleep(sleep func(time.Duration)) {
	c.transport.Sleep = func(ctx context.Context, d time.Duration) error {
		sleep(d)
		return ctx.Err()
	}
}

var APIURL = apiURL
