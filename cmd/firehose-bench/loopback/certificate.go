package loopback

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"
)

// Certificate is a certificate on disk that is its own authority, for a server and its clients alike.
type Certificate struct {
	File, KeyFile string
	// Trust accepts it alone.
	Trust *tls.Config
}

// Certify writes a new certificate for Host, and its key.
func (s *Site) Certify() (*Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		IPAddresses: []net.IP{net.ParseIP(Host)}, IsCA: true, BasicConstraintsValid: true,
		KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}
	template.Subject.CommonName = "firehose"
	signed, signErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, keyErr := x509.MarshalPKCS8PrivateKey(key)
	public := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})

	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(public)
	written := &Certificate{filepath.Join(s.Dir, "certificate.pem"), filepath.Join(s.Dir, "key.pem"), &tls.Config{RootCAs: roots, ServerName: Host}}
	return written, errors.Join(signErr, keyErr,
		os.WriteFile(written.File, public, 0o600),
		os.WriteFile(written.KeyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600))
}
