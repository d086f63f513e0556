// Package auth issues and checks tokens, and holds each to its caps.
//
// A token is a JWT that names a record in storage. The record says what the
// token may do, and without it the JWT is worth nothing, so that revoking is
// deleting and lost storage fails closed.
package auth

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"firehose/storage"
)

const (
	issuer         = "firehose"
	minSecretBytes = 32
	// A node trusts a record that it has read for this long, so that a busy
	// publisher costs no round trip a request. Revoke waits it out.
	recordLease      = 250 * time.Millisecond
	maxLeasedRecords = 4096
)

// Why a token is refused.
var (
	ErrInvalid = errors.New("the token is not a JWT that this firehose signed: create one with `firehose token create` and the server's --data or --redis")
	ErrExpired = errors.New("the token has expired: ask for a new one")
	ErrRevoked = errors.New("the token was revoked, or its record is lost: ask for a new one")
)

// Authority issues, checks and revokes the tokens of one store.
type Authority struct {
	store  *storage.Store
	parser *jwt.Parser
	// secret overrides the stored signing key unless it is empty.
	secret []byte

	mu     sync.Mutex
	key    []byte
	leases map[string]lease
}

type lease struct {
	token *storage.Token
	until time.Time
}

// NewAuthority returns an authority that signs with secret, or with the store's key if that is empty.
func NewAuthority(store *storage.Store, secret string) (*Authority, error) {
	if secret != "" && len(secret) < minSecretBytes {
		return nil, fmt.Errorf("FIREHOSE_JWT_SECRET has %d bytes and needs %d or more: try `openssl rand -hex 32`", len(secret), minSecretBytes)
	}
	return &Authority{
		store: store, secret: []byte(secret), leases: make(map[string]lease),
		parser: jwt.NewParser(jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Alg()}),
			jwt.WithExpirationRequired(), jwt.WithIssuer(issuer), jwt.WithStrictDecoding()),
	}, nil
}

type claims struct {
	jwt.RegisteredClaims
	// Scope is for the holder to read. Only the record is believed.
	Scope string `json:"scope"`
}

// Create stores a token's record and returns its JWT.
func (a *Authority) Create(ctx context.Context, spec Spec) (string, storage.Token, error) {
	if err := spec.check(); err != nil {
		return "", storage.Token{}, err
	}
	key, err := a.signingKey(ctx, true)
	if err != nil {
		return "", storage.Token{}, err
	}
	// A JWT counts whole seconds. Rounding up gives the token all of its time.
	now := time.Now().UTC()
	token := storage.Token{
		ID: rand.Text(), Name: spec.Name, Scopes: slices.Compact(slices.Sorted(slices.Values(spec.Scopes))),
		MaxConnections: spec.MaxConnections, MaxPercent: spec.MaxPercent, MaxRate: spec.MaxRate,
		CreatedAt: now.Truncate(time.Second), ExpiresAt: now.Add(spec.TTL).Truncate(time.Second).Add(time.Second),
	}
	if spec.User != 0 {
		token.User = spec.User.String()
	}
	signed, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims{
		Scope: strings.Join(token.Scopes, " "),
		RegisteredClaims: jwt.RegisteredClaims{
			Issuer: issuer, Subject: token.Name, ID: token.ID,
			IssuedAt: jwt.NewNumericDate(token.CreatedAt), ExpiresAt: jwt.NewNumericDate(token.ExpiresAt),
		},
	}).SignedString(key)
	if err == nil {
		err = a.store.CreateToken(ctx, token)
	}
	if err != nil {
		return "", storage.Token{}, err
	}
	return signed, token, nil
}

// List returns the live tokens.
func (a *Authority) List(ctx context.Context) ([]storage.Token, error) { return a.store.Tokens(ctx) }

// Revoke ends a token. Once it returns, no node accepts a request with it.
func (a *Authority) Revoke(ctx context.Context, name string) error {
	err := a.store.RevokeToken(ctx, name)
	if err == nil {
		time.Sleep(recordLease)
	}
	return err
}

// Verify returns the record of a JWT. The caller must not change it.
func (a *Authority) Verify(ctx context.Context, signed string) (*storage.Token, error) {
	now := time.Now()
	a.mu.Lock()
	held := a.leases[signed]
	a.mu.Unlock()
	if now.Before(held.until) && now.Before(held.token.ExpiresAt) {
		return held.token, nil
	}

	parsed, err := a.parse(ctx, signed, false)
	if errors.Is(err, jwt.ErrTokenSignatureInvalid) {
		parsed, err = a.parse(ctx, signed, true) // Storage that was emptied has a new key.
	}
	switch {
	case errors.Is(err, storage.ErrUnavailable):
		return nil, err
	case errors.Is(err, jwt.ErrTokenExpired):
		return nil, ErrExpired
	case err != nil:
		return nil, ErrInvalid
	}
	token, err := a.store.Token(ctx, parsed.Subject)
	switch {
	case errors.Is(err, storage.ErrNoToken) || err == nil && token.ID != parsed.ID:
		return nil, ErrRevoked
	case err != nil:
		return nil, err
	case !now.Before(token.ExpiresAt):
		return nil, ErrExpired
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.leases) >= maxLeasedRecords {
		clear(a.leases)
	}
	a.leases[strings.Clone(signed)] = lease{&token, now.Add(recordLease)}
	return &token, nil
}

func (a *Authority) parse(ctx context.Context, signed string, freshKey bool) (claims, error) {
	var parsed claims
	_, err := a.parser.ParseWithClaims(signed, &parsed, func(*jwt.Token) (any, error) { return a.signingKey(ctx, freshKey) })
	return parsed, err
}

func (a *Authority) signingKey(ctx context.Context, fresh bool) ([]byte, error) {
	if len(a.secret) > 0 {
		return a.secret, nil
	}
	a.mu.Lock()
	key := a.key
	a.mu.Unlock()
	if key != nil && !fresh {
		return key, nil
	}
	key, err := a.store.SigningKey(ctx)
	if err != nil {
		return nil, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.key = key
	return key, nil
}
