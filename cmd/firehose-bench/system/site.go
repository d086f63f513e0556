package system

import (
	"context"
	"crypto/tls"
	"embed"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"time"

	"firehose/cmd/firehose-bench/host"
)

const (
	startTimeout = 15 * time.Second
	startPoll    = 2 * time.Millisecond
	// maxQuotedBytes caps how much of a log or a reply an error quotes.
	maxQuotedBytes = 2000
)

//go:embed *.tmpl
var templateFiles embed.FS

var templates = template.Must(template.ParseFS(templateFiles, "*.tmpl"))

// site is the folder, addresses and processes of one running system. The
// configuration templates read its exported fields.
type site struct {
	Config Config
	Dir    string
	// Address is the server's. Redis is valid once Redis has been started.
	Address, Redis netip.AddrPort
	// Certificate and Key are paths, and are empty without TLS.
	Certificate, Key string

	trust          *tls.Config
	spareAddresses []netip.AddrPort
	processes      []*host.Process
}

func newSite(config Config) (*site, error) {
	s := &site{Config: config}
	// All are held at once, so that they differ: the server's, a follower's, Redis's and the metrics'.
	for range 4 {
		listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return nil, fmt.Errorf("find a free port: %w", err)
		}
		defer listener.Close()
		s.spareAddresses = append(s.spareAddresses, netip.MustParseAddrPort(listener.Addr().String()))
	}
	s.Address = s.takeAddress()
	var err error
	if s.Dir, err = os.MkdirTemp("", "firehose-bench-"); err == nil && config.TLS {
		if err = s.certify(); err != nil {
			s.Stop()
		}
	}
	return s, err
}

// to returns a request to the server.
func (s *site) to(target, header string) Request {
	return Request{Address: s.Address, Target: target, Header: header, TLS: s.trust}
}

func (s *site) takeAddress() netip.AddrPort {
	address := s.spareAddresses[0]
	s.spareAddresses = s.spareAddresses[1:]
	return address
}

func (s *site) Usage() (host.Usage, error) { return host.UsageOf(s.processes) }

func (s *site) Stop() {
	for _, process := range slices.Backward(s.processes) {
		process.Stop()
	}
	_ = os.RemoveAll(s.Dir) // Nothing more could be done about a failure.
}

// writeConfig fills in the template of a configuration file, and returns the file's path.
func (s *site) writeConfig(name string) (string, error) {
	file, err := os.Create(filepath.Join(s.Dir, name))
	if err != nil {
		return "", err
	}
	return file.Name(), errors.Join(templates.ExecuteTemplate(file, name+".tmpl", s), file.Close())
}

// command prepares a program without the caller's settings for it or for Go's runtime.
func command(ctx context.Context, program string, arguments ...string) *exec.Cmd {
	prepared := exec.CommandContext(ctx, program, arguments...)
	prepared.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return slices.ContainsFunc([]string{"FIREHOSE_", "CENTRIFUGO_", "GOGC=", "GOMAXPROCS=", "GOMEMLIMIT="},
			func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
	})
	return prepared
}

// launch runs a server on the servers' core, and waits until ready succeeds.
func (s *site) launch(ctx context.Context, server *exec.Cmd, ready func(context.Context) error) error {
	name := filepath.Base(server.Path)
	log, err := os.CreateTemp(s.Dir, name+"-*.log")
	if err != nil {
		return err
	}
	defer log.Close()
	server.Stdout, server.Stderr = log, log
	cores := []host.Core{s.Config.Core}
	if s.Config.BothCores {
		cores = append(cores, s.Config.GeneratorCore)
	}
	process, err := host.Start(server, cores...)
	if err != nil {
		return err
	}
	s.processes = append(s.processes, process)

	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for err = ready(ctx); err != nil; err = ready(ctx) {
		if process.Exited() || ctx.Err() != nil {
			output, _ := os.ReadFile(log.Name())
			return fmt.Errorf("%s did not become ready: %w; its log ends: %s", name, err, output[max(0, len(output)-maxQuotedBytes):])
		}
		time.Sleep(startPoll)
	}
	return nil
}

func (s *site) startRedis(ctx context.Context) error {
	s.Redis = s.takeAddress()
	return s.launch(ctx, command(ctx, s.Config.Redis,
		"--bind", s.Redis.Addr().String(), "--port", strconv.Itoa(int(s.Redis.Port())), "--dir", s.Dir,
		"--appendonly", "yes", "--appendfsync", "everysec", "--save", "",
	), listening(s.Redis))
}

func listening(address netip.AddrPort) func(context.Context) error {
	return func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address.String())
		if err != nil {
			return err
		}
		return conn.Close()
	}
}

func answering(request Request) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := call(ctx, http.MethodGet, request, nil)
		return err
	}
}
