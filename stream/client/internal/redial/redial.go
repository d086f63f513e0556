// Package redial holds what every long-lived connection needs: a wait between
// tries, and a watch for silence.
package redial

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	firstWait   = 100 * time.Millisecond
	longestWait = 5 * time.Second
	// longestAsked caps Retry-After, so that one odd reply cannot park a collector for days.
	longestAsked = 5 * time.Minute
)

// Refusal is an error that stands for an HTTP reply.
type Refusal interface {
	error
	// Reply returns the status code, and how long the server asked to be left alone.
	Reply() (status int, retryAfter time.Duration)
}

// RetryAfter reads a Retry-After header in seconds. It is zero without one.
func RetryAfter(header http.Header) time.Duration {
	seconds, _ := strconv.ParseUint(header.Get("Retry-After"), 10, 31)
	return min(time.Duration(seconds)*time.Second, longestAsked)
}

// Final marks an error that no retry can mend.
func Final(err error) error { return backoff.Permanent(err) }

// Loop spaces the tries of one request. Its waits grow and are jittered, so
// that clients who lost a node together do not return together.
type Loop struct {
	// Patience is how long tries may fail in a row. Unless it is positive, that is for ever.
	Patience time.Duration
	// OnRetry, unless nil, hears of each failure that is about to be retried.
	OnRetry func(cause error, wait time.Duration)

	waits        *backoff.ExponentialBackOff
	failingSince time.Time
}

// Progress notes that a try has achieved something, so that the next failure is a first one.
func (l *Loop) Progress() { l.waits = nil }

// Wait returns nil when it is time to try again after a failure, or the error to give up with.
func (l *Loop) Wait(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if final, ok := errors.AsType[*backoff.PermanentError](cause); ok {
		return final.Err
	}
	asked, passing := judge(cause)
	if !passing {
		return cause
	}
	if l.waits == nil {
		l.waits, l.failingSince = backoff.NewExponentialBackOff(), time.Now()
		l.waits.InitialInterval, l.waits.MaxInterval = firstWait, longestWait
	}
	wait := asked + l.waits.NextBackOff()
	if l.Patience > 0 {
		left := l.Patience - time.Since(l.failingSince)
		if left <= 0 {
			return fmt.Errorf("gave up after %v: %w", l.Patience, cause)
		}
		wait = min(wait, left)
	}
	if l.OnRetry != nil {
		l.OnRetry(cause, wait)
	}
	return Sleep(ctx, wait)
}

// judge tells the failures of a network or a busy server from those of the request.
func judge(err error) (asked time.Duration, passing bool) {
	if refusal, ok := errors.AsType[Refusal](err); ok {
		status, asked := refusal.Reply()
		return asked, status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return 0, !untrusted && !errors.Is(err, http.ErrSchemeMismatch)
}

// Sleep waits for a duration, or fails when ctx ends.
func Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// ErrStalled is a connection on which nothing came for too long.
var ErrStalled = errors.New("the connection has stalled")

// Watch ends a connection's context when it is silent for too long. It counts
// only between Arm and Disarm, so that a slow consumer is not taken for a dead peer.
type Watch struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer
	limit  time.Duration
}

// NewWatch returns an armed watch, and the context to connect with.
func NewWatch(ctx context.Context, limit time.Duration) (context.Context, *Watch) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(limit, func() { cancel(fmt.Errorf("%w: nothing came for %v", ErrStalled, limit)) })
	return ctx, &Watch{ctx, cancel, timer, limit}
}

// Arm starts the count again.
func (w *Watch) Arm() { w.timer.Reset(w.limit) }

// Disarm stops the count, and returns the error of the call that was watched: a stall, if that caused it.
func (w *Watch) Disarm(err error) error {
	if w.timer.Stop(); err != nil && w.ctx.Err() != nil {
		return context.Cause(w.ctx)
	}
	return err
}

// Close ends the context.
func (w *Watch) Close() {
	w.timer.Stop()
	w.cancel(nil)
}

// Reader watches each read of a body.
func (w *Watch) Reader(body io.Reader) io.Reader { return watchedReader{body, w} }

type watchedReader struct {
	body  io.Reader
	watch *Watch
}

func (r watchedReader) Read(into []byte) (int, error) {
	r.watch.Arm()
	n, err := r.body.Read(into)
	return n, r.watch.Disarm(err)
}
