package rig

import (
	"context"
	"net"

	"firehose/cmd/firehose-bench/host"
)

// SecureRedis starts a durable server that also speaks TLS, and asks for a
// client certificate there. It returns the flags that use it.
func (r *Rig) SecureRedis(ctx context.Context) (*Redis, []string, error) {
	written, err := host.WriteCertificate(r.Dir, net.ParseIP(loopback))
	if err != nil {
		return nil, nil, err
	}
	certificate, key := written.File, written.KeyFile
	port := freePort()
	server, err := r.Redis(ctx, append([]string{
		"tls-port " + port, "tls-cert-file " + certificate, "tls-key-file " + key, "tls-ca-cert-file " + certificate,
	}, Durable...)...)
	return server, []string{
		"--redis", "rediss://" + login + address(port), "--redis-ca", certificate, "--redis-cert", certificate, "--redis-key", key,
	}, err
}
