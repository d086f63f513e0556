package social

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"unique"

	"firehose/filters/text"
	"firehose/storage"
	"firehose/storage/status"
)

// use is one status's use of one hashtag. The ranking keeps uses rather than
// counts, so that a delete or an author's tombstone can take back exactly its own.
//
// Stored, a status's uses are varints: seq, time, id, author, located, the
// number of tags, and for each its length and then its bytes.
type use struct {
	tag     unique.Handle[string]
	ref     status.Ref
	seq     uint64
	time    int64
	located bool
}

// count stores the uses of hashtags in some of the shard after a sequence number, and returns how far it read.
func (index *tagIndex) count(ctx context.Context, after uint64, bytes int) (uint64, error) {
	n := index.network
	batches, through, err := readOn(ctx, index.shard, storage.Events, after, bytes)
	if err != nil {
		return after, err
	}
	var uses []byte
	for _, batch := range batches {
		for i := range batch.Events {
			if event := &batch.Events[i]; event.Kind == status.KindStatus && mayHaveTags(event.JSON) {
				uses = appendUses(uses, event)
			}
		}
	}
	_, err = n.run(ctx, progressScript.Changing(storage.SocialPart), "count", Nobody,
		index.number, after, through, uses, MaxWindow.Milliseconds(), n.options.TagBytes/len(n.tags))
	return through, err
}

// mayHaveTags spares most statuses the parser.
func mayHaveTags(line string) bool {
	for _, sign := range [...]string{"#", "＃", `\u0023`, `\uff03`, `\uFF03`} {
		if strings.Contains(line, sign) {
			return true
		}
	}
	return strings.Count(line, `hashtags"`) > strings.Count(line, `hashtags":[]`)
}

// tagsOf returns a status's own hashtags, folded, each once. Those of a repost are its original's, which has counted them.
func tagsOf(s *status.Status) (tags []string) {
	if s.Reposted != nil {
		return nil
	}
	for _, tag := range s.Entities.Hashtags {
		tags = append(tags, foldTag(tag))
	}
	for _, found := range text.AppendEntities(nil, s.Text, 0) {
		if found.Kind == text.Hashtag {
			tags = append(tags, foldTag(unsigned(s.Text[found.Start:found.End])))
		}
	}
	tags = slices.DeleteFunc(tags, func(tag string) bool { return tag == "" || checkLength("", tag, maxTag) != nil })
	slices.Sort(tags)
	tags = slices.Compact(tags)
	return tags[:min(len(tags), maxTags)]
}

func appendUses(out []byte, event *storage.Event) []byte {
	tags := tagsOf(event.Status())
	if len(tags) == 0 {
		return out
	}
	var located uint64
	if event.Status().Located() {
		located = 1
	}
	for _, number := range [...]uint64{event.Seq, uint64(event.Time), uint64(event.ID), uint64(event.Author), located, uint64(len(tags))} {
		out = binary.AppendUvarint(out, number)
	}
	for _, tag := range tags {
		out = append(binary.AppendUvarint(out, uint64(len(tag))), tag...)
	}
	return out
}

func decodeUses(stored string) (uses []use, _ error) {
	in, sound := strings.NewReader(stored), true
	number := func() uint64 {
		n, err := binary.ReadUvarint(in)
		sound = sound && err == nil
		return n
	}
	for sound && in.Len() > 0 {
		each := use{seq: number(), time: int64(number()), ref: status.Ref{ID: status.ID(number()), Author: status.ID(number())}, located: number() == 1}
		for count := number(); count > 0 && sound; count-- {
			size := number()
			rest := stored[len(stored)-in.Len():]
			if sound = sound && size <= uint64(len(rest)); sound {
				each.tag = unique.Make(rest[:size])
				uses = append(uses, each)
				in.Reset(rest[size:])
			}
		}
	}
	if !sound {
		return nil, errors.New("the stored uses of hashtags are corrupt")
	}
	return uses, nil
}
