package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/web"
	"github.com/flakewarden/flakewarden/internal/text"
)

func (a *app) serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the dashboard, its JSON API and its metrics",
		Long: `Serves the dashboard until it is interrupted.

On loopback, reading needs no login. Deciding always needs a token. On any other address,
through a proxy, or with --allow-host, so does reading. Tokens come from --tokens-file and
from $FLAKEWARDEN_TOKENS, one a line or between commas, as NAME:TOKEN or
NAME:TOKEN:read-only.`,
		Example: `  flakewarden serve --scan .
  flakewarden serve --addr :8080 --allow-host flakes.example.com --tokens-file tokens.txt`,
		Args: cobra.NoArgs,
	}
	storeFlags(cmd)
	judgingFlags(cmd)
	addr := cmd.Flags().String("addr", "127.0.0.1:8080", "listen on `HOST:PORT`; port 0 takes a free one")
	hosts := cmd.Flags().StringSlice("allow-host", nil, "also answer to this host `NAME` (repeatable)")
	tokensFile := cmd.Flags().String("tokens-file", "", "read tokens from this `FILE`")
	history := cmd.Flags().String("history", "", "first triage the runs of this run `FILE` that have no verdicts yet")
	paths := cmd.Flags().StringArray("scan", nil, "show a scan of the tests under this `PATH` (repeatable)")
	result := cmd.Flags().String("scan-result", "", "show the scan in this `FILE`, written by 'scan --format json'")
	cmd.MarkFlagsMutuallyExclusive("scan", "scan-result")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		settings := a.repo.Settings()
		options := web.Options{
			Projects: a.repo.Projects(), MainBranch: settings.MainBranch, Owners: settings.Owners,
			Filed: a.repo.FiledQuarantines, NeverQuarantine: a.repo.NeverQuarantined,
			Hosts: *hosts, Logger: a.logger(),
		}
		options.Tokens, err = readTokens(*tokensFile)
		if err != nil {
			return err
		}
		address, err := options.ServeOn(*addr)
		if err != nil {
			return err
		}
		if err := a.addScan(cmd.Context(), &options, *paths, *result); err != nil {
			return err
		}
		return a.withEngine(cmd, func(e *flakewarden.Engine) error {
			dashboard, err := web.New(e, options)
			if err != nil {
				return err
			}
			if *history != "" {
				if err := a.repo.TriageHistory(cmd.Context(), e, *history); err != nil {
					return err
				}
			}
			if err := dashboard.Preload(cmd.Context()); err != nil {
				return err
			}
			return a.serve(cmd.Context(), address, dashboard)
		})
	}
	return cmd
}

// addScan gives the dashboard a scan of the paths, or the one in the file, or neither.
func (a *app) addScan(ctx context.Context, options *web.Options, paths []string, file string) error {
	if file != "" {
		return options.ShowScanFile(file)
	} else if len(paths) == 0 {
		return nil
	}
	first, err := options.ShowScan(ctx, scanPaths(paths)...)
	if err == nil {
		a.noteScanProblems(first.Problems)
	}
	return err
}

func readTokens(path string) ([]web.Token, error) {
	tokens, err := web.ParseTokens("FLAKEWARDEN_TOKENS", os.Getenv("FLAKEWARDEN_TOKENS"))
	if err != nil || path == "" {
		return tokens, err
	}
	content, err := text.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read the tokens: %w", err)
	}
	more, err := web.ParseTokens(path, string(content))
	return append(tokens, more...), err
}

func (a *app) serve(ctx context.Context, address *net.TCPAddr, handler http.Handler) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address.String())
	if err != nil {
		return fmt.Errorf("%w; choose another address with --addr", err)
	}
	shown := listener.Addr().String()
	if address.IP == nil || address.IP.IsUnspecified() {
		_, port, _ := net.SplitHostPort(shown)
		shown = net.JoinHostPort("localhost", port)
	}
	if !address.IP.IsLoopback() {
		a.notef("listening on %s in plain HTTP; put a proxy with TLS in front, or tokens cross the network unencrypted",
			listener.Addr())
	}
	fmt.Fprintf(a.stdout, "The dashboard is at http://%s/\n", shown)

	server := &http.Server{
		Handler: handler, ErrorLog: slog.NewLogLogger(a.logger().Handler(), slog.LevelError),
		ReadTimeout: 30 * time.Second, WriteTimeout: 5 * time.Minute, IdleTimeout: 2 * time.Minute,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	_ = server.Shutdown(grace) // What outlasts the grace is cut off.
	return server.Close()
}
