package system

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

// certify gives the site a certificate of its own, which its requests trust.
func (s *site) certify() error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	wanted := &x509.Certificate{IPAddresses: []net.IP{s.Address.Addr().AsSlice()}, NotAfter: time.Now().Add(time.Hour)}
	certificate, certificateErr := x509.CreateCertificate(rand.Reader, wanted, wanted, key.Public(), key)
	secret, keyErr := x509.MarshalPKCS8PrivateKey(key)
	public := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})

	s.trust = &tls.Config{RootCAs: x509.NewCertPool(), ServerName: s.Address.Addr().String()}
	s.trust.RootCAs.AppendCertsFromPEM(public)
	s.Certificate, s.Key = filepath.Join(s.Dir, "certificate.pem"), filepath.Join(s.Dir, "key.pem")
	return errors.Join(certificateErr, keyErr,
		os.WriteFile(s.Certificate, public, 0o600),
		os.WriteFile(s.Key, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret}), 0o600))
}
