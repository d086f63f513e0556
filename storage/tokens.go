package storage

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"
)

// Token is the record without which a JWT is worth nothing. A cap of zero is no cap.
type Token struct {
	// ID is the JWT's jti. A name can be used again; an id cannot.
	ID             string    `json:"id"`
	Name           string    `json:"name"`
	Scopes         []string  `json:"scopes"`
	MaxConnections int       `json:"max_connections"`
	MaxPercent     float64   `json:"max_percent"`
	MaxRate        float64   `json:"max_rate"`
	CreatedAt      time.Time `json:"created_at"`
	ExpiresAt      time.Time `json:"expires_at"`
	// User is the id of the user whom the user scope acts as.
	User string `json:"user,omitempty"`
}

// Errors of the token records.
var (
	ErrNameTaken = errors.New("a live token has that name: revoke it first, or choose another name")
	ErrNoToken   = errors.New("no token has that name")
)

const (
	tokensKey   = prefix + "tokens"
	tokenIDsKey = prefix + "tokens:ids"
)

var tokensScript = NewScript(sources, "tokens.lua").Replicated().Changing(tokensPart)

// CreateToken stores a record, unless a live one has its name.
func (s *Store) CreateToken(ctx context.Context, token Token) error {
	record, err := json.Marshal(token)
	if err != nil {
		return err
	}
	answer, err := s.Run(ctx, tokensScript, "create", token.Name, token.ID, record, token.ExpiresAt.UnixMilli())
	if answer.Text() == "taken" {
		return ErrNameTaken
	}
	return err
}

// Token returns the record with a name.
func (s *Store) Token(ctx context.Context, name string) (Token, error) {
	own := &tokenRead{name: name}
	if err := s.tokenReads.do(ctx, own, s.readTokens); err != nil {
		return Token{}, err
	}
	if own.record == "" {
		return Token{}, ErrNoToken
	}
	return decodeRecord[Token](own.record)
}

type tokenRead struct{ name, record string }

func (s *Store) readTokens(ctx context.Context, waiting []*tokenRead) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, scriptTimeout)
	defer cancel()
	names := make([]string, len(waiting))
	for i, read := range waiting {
		names[i] = read.name
	}
	records, err := s.fields(ctx, tokensKey, names)
	for _, read := range waiting {
		read.record = records[read.name]
	}
	return len(waiting), err
}

// Tokens returns the live records by name.
func (s *Store) Tokens(ctx context.Context) ([]Token, error) {
	records, err := s.allFields(ctx, tokensKey)
	if err != nil {
		return nil, err
	}
	tokens := []Token{}
	for _, name := range slices.Sorted(maps.Keys(records)) {
		token, err := decodeRecord[Token](records[name])
		if err != nil {
			return nil, err
		}
		if token.ExpiresAt.After(time.Now()) {
			tokens = append(tokens, token)
		}
	}
	return tokens, nil
}

// RevokeToken removes the record with a name.
func (s *Store) RevokeToken(ctx context.Context, name string) error {
	token, err := s.Token(ctx, name)
	if err == nil {
		_, err = s.Run(ctx, tokensScript, "revoke", name, token.ID)
	} else if errors.Is(err, ErrNoToken) {
		err = cmp.Or(s.settle(ctx), err)
	}
	return err
}

// TokenIDs returns the id of the record with each name that has one.
func (s *Store) TokenIDs(ctx context.Context, names []string) (map[string]string, error) {
	return s.fields(ctx, tokenIDsKey, names)
}
