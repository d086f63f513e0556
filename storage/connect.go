package storage

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

const (
	probeTimeout        = 3 * time.Second
	askSentinelsTimeout = time.Second
)

// topology is how a Redis is laid out. The values are INFO's.
type topology string

const (
	standalone topology = "standalone"
	sentinel   topology = "sentinel"
	cluster    topology = "cluster"
)

// target is a Redis address, taken apart.
type target struct {
	// options are for the first of hosts.
	options *redis.Options
	hosts   []string
	// What only Sentinel needs. Its login is the data's unless one is given.
	master string
	login  login

	topology topology
}

type login struct{ username, password string }

// hostList finds the hosts of a URL, which net/url takes only one of.
var hostList = regexp.MustCompile(`^(rediss?://(?:.*@)?)([^/?@]*)([^@]*)$`)

// parseTarget reads a URL as go-redis does, and also several hosts with commas
// between them, and addr, master_name, sentinel_username and sentinel_password.
func parseTarget(address string, trust *tls.Config) (*target, error) {
	if !strings.Contains(address, "://") {
		return nil, errors.New("it has no scheme")
	}
	var more []string
	if parts := hostList.FindStringSubmatch(address); parts != nil {
		hosts := strings.Split(parts[2], ",")
		address, more = parts[1]+hosts[0]+parts[3], hosts[1:]
	}
	parsed, err := url.Parse(address)
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		return nil, quoting.Err // The whole URL may hold a password.
	}
	query := parsed.Query()
	more = append(more, query["addr"]...)
	t := &target{master: query.Get("master_name"), login: login{query.Get("sentinel_username"), query.Get("sentinel_password")}}
	for _, own := range []string{"addr", "master_name", "sentinel_username", "sentinel_password"} {
		query.Del(own)
	}
	parsed.RawQuery = query.Encode()
	if t.options, err = redis.ParseURL(parsed.String()); err != nil {
		return nil, err
	}
	t.hosts = append([]string{t.options.Addr}, more...)
	t.options.ContextTimeoutEnabled, t.options.DialerRetries = true, 1
	t.options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}

	switch secure := t.options.TLSConfig; {
	case secure == nil && trust != nil:
		return nil, errors.New("certificates are given, so its scheme must be rediss://")
	case secure != nil && trust != nil:
		secure.RootCAs, secure.Certificates = trust.RootCAs, trust.Certificates
	}
	if t.options.TLSConfig != nil && len(t.hosts) > 1 {
		t.options.TLSConfig.ServerName = "" // Each is then checked against its own name.
	}
	return t, nil
}

// probe asks the first host that answers what it is part of.
func (t *target) probe(ctx context.Context) error {
	own := login{t.options.Username, t.options.Password}
	logins := []login{cmp.Or(t.login, own)}
	if t.login == (login{}) && own != (login{}) {
		logins = append(logins, login{}) // Sentinels often need none.
	}
	var first error
	for _, host := range t.hosts {
		for _, login := range logins {
			err := t.probeHost(ctx, host, login)
			if err == nil {
				return nil
			}
			first = cmp.Or(first, err)
		}
	}
	return first
}

func (t *target) probeHost(ctx context.Context, host string, as login) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	client := redis.NewClient(t.optionsFor(host, as))
	defer client.Close()
	info := client.InfoMap(ctx, "server")
	if err := info.Err(); err != nil {
		return err
	}
	t.login = as
	t.topology = topology(cmp.Or(info.Item("Server", "redis_mode"), info.Item("Server", "server_mode"), string(standalone)))
	switch {
	case t.topology == standalone && len(t.hosts) > 1:
		return fmt.Errorf("%s is a single server: several addresses are for Sentinels or a Cluster", host)
	case t.topology == sentinel && t.master == "":
		return t.findMaster(ctx, client)
	default:
		return nil
	}
}

// optionsFor returns the options of a client that asks one host once.
func (t *target) optionsFor(host string, as login) *redis.Options {
	options := *t.options
	options.Addr, options.Username, options.Password, options.DB, options.MaxRetries = host, as.username, as.password, 0, -1
	return &options
}

// isFailingOver reports whether any Sentinel that answers is replacing the primary.
func (t *target) isFailingOver(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, askSentinelsTimeout)
	defer cancel()
	var asking sync.WaitGroup
	var failing atomic.Bool
	for _, host := range t.hosts {
		asking.Go(func() {
			sentinel := redis.NewSentinelClient(t.optionsFor(host, t.login))
			defer sentinel.Close()
			if strings.Contains(sentinel.Master(ctx, t.master).Val()["flags"], "failover_in_progress") {
				failing.Store(true)
			}
		})
	}
	asking.Wait()
	return failing.Load()
}

var masterName = regexp.MustCompile(`(?m)^master\d+:name=([^,]*),`)

func (t *target) findMaster(ctx context.Context, sentinel *redis.Client) error {
	info, err := sentinel.Info(ctx, "sentinel").Result()
	if err != nil {
		return err
	}
	masters := masterName.FindAllStringSubmatch(info, -1)
	if len(masters) != 1 {
		return fmt.Errorf("the Sentinel watches %d primaries: name one with ?master_name=NAME", len(masters))
	}
	t.master = masters[0][1]
	return nil
}

func (t *target) newClient() redis.UniversalClient {
	o := *t.options
	universal := &redis.UniversalOptions{
		Addrs: append([]string(nil), t.hosts...), MasterName: t.master,
		SentinelUsername: t.login.username, SentinelPassword: t.login.password,
		Username: o.Username, Password: o.Password, DB: o.DB, TLSConfig: o.TLSConfig, Protocol: o.Protocol, ClientName: o.ClientName,
		DialTimeout: o.DialTimeout, ReadTimeout: o.ReadTimeout, WriteTimeout: o.WriteTimeout, PoolSize: o.PoolSize,
		ContextTimeoutEnabled: true, DialerRetries: o.DialerRetries, MaintNotificationsConfig: o.MaintNotificationsConfig,
	}
	switch t.topology {
	case sentinel:
		return redis.NewFailoverClient(universal.Failover())
	case cluster:
		return redis.NewClusterClient(universal.Cluster())
	default:
		return redis.NewClient(&o)
	}
}
