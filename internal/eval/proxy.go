package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"adoagent/internal/llm"
	"adoagent/internal/report"
	"adoagent/internal/safetext"
)

// proxy stands on loopback between one run of the binary and its provider. It keeps the body of every request and
// answer, and no header, since those hold the key.
type proxy struct {
	dir     string
	secrets *safetext.Secrets
	// rewrite, if set, changes each request. planter, if set, answers all but those of verification.
	rewrite func(request []byte) []byte
	planter *planter

	mu       sync.Mutex
	requests int
	usage    report.Usage
	err      error
}

// start returns the address to use in place of the endpoint.
func (p *proxy) start(ctx context.Context, endpoint string) (address string, stop func(), err error) {
	upstream, err := url.Parse(endpoint)
	if err != nil {
		return "", nil, errors.New("the provider's endpoint is no URL: check it")
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, fmt.Errorf("listen on loopback: %w", err)
	}
	handler := func(w http.ResponseWriter, r *http.Request) { p.serve(w, r, upstream) }
	server := &http.Server{Handler: http.HandlerFunc(handler), ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	own := url.URL{Scheme: "http", User: upstream.User, Host: listener.Addr().String()}
	return own.String(), func() { _ = server.Close() }, nil
}

func (p *proxy) serve(w http.ResponseWriter, r *http.Request, upstream *url.URL) {
	request, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if p.rewrite != nil {
		request = p.rewrite(request)
	}
	number := p.nextNumber()
	p.keep(number, "request", request)
	if p.planter != nil {
		if answer, planted := p.planter.answer(r.URL.Path, request); planted {
			p.keep(number, "planted", answer)
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write(answer)
			return
		}
	}
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(request)), int64(len(request))
	forward := httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(upstream)
			r.Out.Header.Del("Accept-Encoding") // The transport then unpacks the answer for us.
		},
		ModifyResponse: func(response *http.Response) error { return p.keepAnswer(number, response) },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, "the provider did not answer: "+err.Error(), http.StatusBadGateway)
		},
	}
	forward.ServeHTTP(w, r)
}

func (p *proxy) nextNumber() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests++
	return p.requests
}

func (p *proxy) keepAnswer(number int, response *http.Response) error {
	answer, err := io.ReadAll(response.Body)
	if err = errors.Join(err, response.Body.Close()); err != nil {
		return err
	}
	response.Body = io.NopCloser(bytes.NewReader(answer))
	if response.StatusCode != http.StatusOK {
		p.keep(number, fmt.Sprint("error-", response.StatusCode), answer)
		return nil
	}
	kept := answer
	// A stream is kept as the list of its events, or as it came if one of them is broken.
	if events := llm.Events(answer); len(events) > 1 {
		if list, err := json.Marshal(events); err == nil {
			kept = list
		}
	}
	p.keep(number, "answer", kept)
	if answerFormat(response.Request.URL.Path) != "" {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.usage = addUsage(p.usage, usageOf(answer))
	}
	return nil
}

func (p *proxy) keep(number int, kind string, body []byte) {
	path := filepath.Join(p.dir, fmt.Sprintf("%03d.%s.json", number, kind))
	err := os.WriteFile(path, []byte(p.secrets.Mask(string(body))), 0o600)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.err = errors.Join(p.err, err)
}

// totals returns what the provider's answers cost, and any failure to keep them.
func (p *proxy) totals() (report.Usage, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.usage, p.err
}
