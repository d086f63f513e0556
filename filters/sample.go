package filters

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/dchest/siphash"

	"firehose/storage/status"
)

// Consumers rely on a sample or a partition holding the same statuses on every
// node and after every upgrade. Nothing that feeds these hashes may change.

const (
	minPercent          = 0.001
	defaultHotFollowers = 10_000
)

// draw is one of the independent orders in which statuses are sampled.
type draw struct {
	key0, key1 uint64
	byAuthor   bool
}

func newDraw(secret []byte, seed string, byAuthor bool) draw {
	unit := "status:"
	if byAuthor {
		unit = "author:"
	}
	mac := hmac.New(sha256.New, secret)
	mac.Write([]byte(unit + seed))
	sum := mac.Sum(nil)
	return draw{binary.LittleEndian.Uint64(sum), binary.LittleEndian.Uint64(sum[8:]), byAuthor}
}

// idOf returns the id that is drawn. A notice about a user names no status, and a delete may name no author.
func (d draw) idOf(event *status.Event) status.ID {
	if d.byAuthor {
		return event.Author
	}
	return event.ID
}

// rank returns the event's place in a draw, from 0 up to but not including 100. A
// sample of n percent holds the ranks below n, so smaller ones lie inside it.
// It remembers the last, which all streams on the shared sample repeat.
func (s *Subject) rank(d draw) float64 {
	if s.lastDraw != d {
		var message [8]byte
		binary.LittleEndian.PutUint64(message[:], uint64(d.idOf(s.event)))
		hash := siphash.Hash(d.key0, d.key1, message[:])
		// 46 bits times 100 is exact in a float64.
		s.lastDraw, s.lastRank = d, float64(int64(hash>>18*100))/(1<<46)
	}
	return s.lastRank
}

// sample matches a share of all statuses.
type sample struct {
	draw
	// hotPercent replaces percent for the statuses of popular authors.
	percent, hotPercent float64
	hotFollowers        int64
}

// draws tells whether the status is in the sample if it is not popular, and if it is.
func (m *sample) draws(s *Subject) (ordinary, hot bool) {
	rank := s.rank(m.draw)
	return rank < m.percent, rank < m.hotPercent
}

func (m *sample) holds(s *Subject) bool {
	ordinary, hot := m.draws(s)
	if ordinary == hot {
		return ordinary
	}
	st := s.status()
	if st.Author.Followers >= m.hotFollowers || st.Reposted != nil && st.Reposted.Author.Followers >= m.hotFollowers {
		return hot
	}
	return ordinary
}

func (m *sample) judgeIDs(s *Subject) verdict {
	ordinary, hot := m.draws(s)
	if ordinary != hot || m.idOf(s.event) == 0 {
		return presumed
	}
	return verdictOf(ordinary)
}

func (m *sample) String() string { return "sample:" + spellNumbers(m.percent) }

func parsePercent(value string) (float64, error) {
	percent, ok := parseNumber(value)
	if !ok || percent < minPercent || percent > 100 {
		return 0, fmt.Errorf("%s is not a percentage: give a number from %g to 100", quote(value), minPercent)
	}
	return percent, nil
}

// partition matches one of count shares of the ids, numbered from 1.
type partition struct {
	number, count uint64
}

// holds scrambles the id with SplitMix64's finalizer, because the low bits of
// real ids are often constant.
func (p partition) holds(s *Subject) bool {
	x := uint64(s.event.ID)
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	share, _ := bits.Mul64(x^x>>31, p.count)
	return share+1 == p.number
}

func (p partition) judgeIDs(s *Subject) verdict {
	if s.event.ID == 0 {
		return presumed
	}
	return verdictOf(p.holds(s))
}

func (p partition) String() string { return fmt.Sprintf("partition:%d/%d", p.number, p.count) }
