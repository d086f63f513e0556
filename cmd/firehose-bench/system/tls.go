package system

import (
	"crypto/tls"

	"firehose/cmd/firehose-bench/host"
)

// certify gives the site a certificate of its own, which its requests trust.
func (s *site) certify() error {
	written, err := host.WriteCertificate(s.Dir, s.Address.Addr().AsSlice())
	s.Certificate, s.Key = written.File, written.KeyFile
	s.trust = &tls.Config{RootCAs: written.Roots, ServerName: s.Address.Addr().String()}
	return err
}
