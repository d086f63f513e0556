package system

import (
	"context"
	"crypto/tls"
	"embed"
	"errors"
	"net/netip"
	"os"
	"path/filepath"
	"text/template"

	"firehose/cmd/firehose-bench/host"
	"firehose/cmd/firehose-bench/loopback"
)

//go:embed *.tmpl
var templateFiles embed.FS

var templates = template.Must(template.ParseFS(templateFiles, "*.tmpl"))

// site is what every running system has. The configuration templates read its exported fields.
type site struct {
	*loopback.Site
	Config Config
	// Address is where publishers go.
	Address netip.AddrPort
	// Store is nil unless the benchmark runs a Redis for the system, and Certificate is nil without TLS.
	Store       *loopback.Redis
	Certificate *loopback.Certificate

	trust *tls.Config
	// processes are those whose usage counts.
	processes []*loopback.Process
}

func newSite(config Config) (*site, error) {
	dir, err := os.MkdirTemp("", "firehose-bench-")
	if err != nil {
		return nil, err
	}
	cores := []host.Core{config.Core}
	if config.BothCores {
		cores = append(cores, config.GeneratorCore)
	}
	s := &site{Config: config, Site: &loopback.Site{
		Dir: dir, Firehose: config.Firehose, RedisServer: config.Redis, Pin: func() error { return host.PinThread(cores...) },
	}}
	s.OnClose(func() { _ = os.RemoveAll(dir) }) // Nothing more could be done about a failure.
	if config.TLS {
		if s.Certificate, err = s.Certify(); err != nil {
			s.Close()
			return nil, err
		}
		s.trust = s.Certificate.Trust
	}
	return s, nil
}

// to returns a request to the server.
func (s *site) to(target, header string) Request {
	return Request{Address: s.Address, Target: target, Header: header, TLS: s.trust}
}

func (s *site) Usage() (host.Usage, error) {
	var groups []int
	for _, process := range s.processes {
		groups = append(groups, process.ID())
	}
	return host.UsageOf(groups...)
}

func (s *site) startRedis(ctx context.Context) (err error) {
	if s.Store, err = s.Redis(ctx, []string{"appendonly yes", "appendfsync everysec", `save ""`}); err == nil {
		s.processes = append(s.processes, &s.Store.Process)
	}
	return err
}

// launchPeer fills in the template of a peer's configuration, and starts the peer beside that file.
func (s *site) launchPeer(ctx context.Context, config string, peer *loopback.Process) error {
	file, err := os.Create(filepath.Join(s.Dir, config))
	if err != nil {
		return err
	}
	if err := errors.Join(templates.ExecuteTemplate(file, config+".tmpl", s), file.Close()); err != nil {
		return err
	}
	peer.Dir, s.processes = s.Dir, append(s.processes, peer)
	return s.Launch(ctx, peer)
}
