// Package scenario tests the whole engine on made-up histories, in memory and on
// PostgreSQL. It consists of tests alone. They are not in the root package because
// what that package's tests import ends up in every embedder's go.sum.
package scenario
