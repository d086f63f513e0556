package rig

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"
)

// SecureRedis starts a durable server that also speaks TLS, and asks for a
// client certificate there. It returns the flags that use it.
func (r *Rig) SecureRedis(ctx context.Context) (*Redis, []string, error) {
	certificate, key := filepath.Join(r.Dir, "certificate.pem"), filepath.Join(r.Dir, "key.pem")
	if err := writeCertificate(certificate, key); err != nil {
		return nil, nil, err
	}
	port := freePort()
	server, err := r.Redis(ctx, append([]string{
		"tls-port " + port, "tls-cert-file " + certificate, "tls-key-file " + key, "tls-ca-cert-file " + certificate,
	}, Durable...)...)
	return server, []string{
		"--redis", "rediss://" + login + address(port), "--redis-ca", certificate, "--redis-cert", certificate, "--redis-key", key,
	}, err
}

// writeCertificate writes one that is its own authority, for the server and the client alike.
func writeCertificate(certificateFile, keyFile string) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.Certificate{
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		IPAddresses: []net.IP{net.ParseIP(loopback)}, IsCA: true, BasicConstraintsValid: true,
		KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}
	template.Subject.CommonName = "firehose-chaos"
	certificate, signErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, keyErr := x509.MarshalPKCS8PrivateKey(key)
	return errors.Join(signErr, keyErr,
		os.WriteFile(certificateFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o600),
		os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600))
}
