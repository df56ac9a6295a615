package pilot

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"adoagent/internal/transport"
)

// passGap keeps a burst of webhooks from becoming a burst of requests.
const passGap = 200 * time.Millisecond

// Run is the service. It returns when ctx ends, after its items are freed. A fault in the settings
// ends it at the start; later, nothing does.
func (w *Worker) Run(ctx context.Context) error {
	settings := w.repo.Settings.Service
	w.isService, w.results.onlyLog, w.scheduler.firstWait = true, true, settings.PollInterval
	var lastPass atomic.Pointer[health]
	lastPass.Store(&health{Status: "starting"})
	server, err := w.listen(ctx, &lastPass)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer w.scheduler.tasks.Wait()
	defer server.Close()
	defer stop()

	for first := true; ctx.Err() == nil; first = false {
		queue, err := w.pass(ctx, settings.Polling)
		if err != nil && ctx.Err() == nil {
			if first && !isUnreachable(err) {
				return err
			}
			w.repo.Log.Error(err)
		}
		if err != nil {
			queue.status = statusFailing
		}
		lastPass.Store(&health{Status: queue.status.String(), LastPass: time.Now().UTC()})
		wait := settings.CleanInterval
		if settings.Polling {
			wait = min(wait, settings.PollInterval)
		}
		if queue.claimed > 0 || err != nil || w.scheduler.hasHints() {
			wait = min(wait, settings.WatchInterval)
		}
		next := time.After(wait)
		_ = transport.Sleep(ctx, min(passGap, wait))
		select {
		case <-ctx.Done():
		case <-w.scheduler.wake:
		case <-next:
		}
	}
	w.repo.Log.Infof("Stopping.")
	return nil
}

func (w *Worker) listen(ctx context.Context, lastPass *atomic.Pointer[health]) (*http.Server, error) {
	settings := w.repo.Settings.Service
	if settings.WebhookSecret == "" && settings.Host != "localhost" && !net.ParseIP(settings.Host).IsLoopback() {
		w.repo.Log.Warn(
			fmt.Errorf("gateway.host is %s, but without webhook_secret only loopback is served: set one", settings.Host),
		)
		settings.Host = "127.0.0.1"
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(settings.Host, strconv.Itoa(settings.Port)))
	if err != nil {
		return nil, fmt.Errorf("serve webhooks: %w; check gateway.host and gateway.port", err)
	}
	routes := gateway{
		secret: settings.WebhookSecret, health: lastPass, onItem: w.scheduler.hint, onComment: w.scheduler.wakeUp,
	}
	server := &http.Server{
		Handler: routes.handler(), MaxHeaderBytes: 64 << 10, IdleTimeout: time.Minute,
		ReadHeaderTimeout: 5 * time.Second, ReadTimeout: 10 * time.Second, WriteTimeout: 15 * time.Second,
	}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			w.repo.Log.Error(fmt.Errorf("serve webhooks: %w", err))
		}
	}()
	polling := "off, so only webhooks start work"
	if settings.Polling {
		polling = "on"
	}
	w.repo.Log.Infof("Listening on %s. Polling is %s.", listener.Addr(), polling)
	return server, nil
}
