package main

import (
	"net/url"
	"slices"
	"strconv"

	"github.com/alecthomas/kong"

	"firehose/stream/client"
)

// repeated is a flag that may be given several times. Unlike kong's own lists,
// it keeps its commas and may start with a hyphen, as in --locations -10,35,30,60.
type repeated []string

func (r *repeated) Decode(ctx *kong.DecodeContext) error {
	var value string
	err := ctx.Scan.PopValueInto("text", &value)
	*r = append(*r, value)
	return err
}

// streamFlags are the stream parameters. They stay text, since the server judges them and says what is wrong.
type streamFlags struct {
	Track       repeated `group:"Filter" placeholder:"PHRASES" help:"Phrases, between commas. All the words of one must match."`
	Follow      repeated `group:"Filter" placeholder:"USERS" help:"User ids or screen names, between commas."`
	Locations   repeated `group:"Filter" placeholder:"W,S,E,N" help:"Boxes, in degrees."`
	Rule        repeated `group:"Filter" placeholder:"RULE" help:"A rule, such as '(coffee OR tea) -is:retweet'."`
	Rules       string   `group:"Filter" placeholder:"stored" help:"Use the token's stored rules."`
	Match       string   `group:"Filter" placeholder:"any|all" help:"Whether any of the above must match, or each."`
	Geo         string   `group:"Filter" placeholder:"overlap|within|point" help:"How a status's place counts for --locations."`
	FoldAccents bool     `group:"Filter" help:"Ignore accents on Latin letters."`
	Language    repeated `group:"Filter" placeholder:"CODES" help:"Only these languages, such as en,ja."`
	Deletes     string   `group:"Filter" placeholder:"matching|all|none" help:"Which deletes to receive."`
	Route       string   `group:"Filter" name:"stream" enum:",firehose,sample,filter,deletes" default:"" placeholder:"NAME" help:"firehose, sample, filter or deletes. The other flags imply one."`

	Percent      string `group:"Sample" placeholder:"N" help:"Only this share of the statuses, from 0.001 to 100."`
	Seed         string `group:"Sample" placeholder:"TEXT" help:"Draw an independent sample."`
	SampleBy     string `group:"Sample" placeholder:"status|author" help:"Take single statuses, or whole authors."`
	HotPercent   string `group:"Sample" placeholder:"N" help:"The share of popular authors' statuses."`
	HotFollowers string `group:"Sample" placeholder:"N" help:"The followers that make an author popular."`
	Partition    string `group:"Sample" placeholder:"K" help:"Only this one of --partitions, from 1."`
	Partitions   string `group:"Sample" placeholder:"N" help:"How many parts the stream is split into."`

	Cursor    string `group:"Range" placeholder:"CURSOR" help:"Start after this cursor, or at \"oldest\". The default is now."`
	StartTime string `group:"Range" placeholder:"TIME" help:"Start at this time of arrival, such as 2027-01-02T15:04:05Z."`
	EndTime   string `group:"Range" placeholder:"TIME" help:"End at this time of arrival."`
	Count     string `group:"Range" placeholder:"N" help:"Start this many events back. A negative count also ends at the head."`
	Live      bool   `group:"Range" default:"true" negatable:"" help:"Go on past the head. --live=false ends there."`
	OnGap     string `group:"Range" enum:"skip,fail" default:"skip" help:"At lost history, say so and skip it, or fail."`

	Replace bool `group:"Connection" help:"At the token's cap, displace its oldest connection."`
}

func (f *streamFlags) stream() client.Stream {
	params := url.Values{"track": f.Track, "follow": f.Follow, "locations": f.Locations, "rule": f.Rule, "language": f.Language}
	for name, value := range map[string]string{
		"rules": f.Rules, "match": f.Match, "geo": f.Geo, "fold_accents": trueOrNothing(f.FoldAccents), "deletes": f.Deletes,
		"percent": f.Percent, "seed": f.Seed, "sample_by": f.SampleBy, "hot_percent": f.HotPercent, "hot_followers": f.HotFollowers,
		"partition": f.Partition, "partitions": f.Partitions,
		"start_time": f.StartTime, "end_time": f.EndTime, "count": f.Count, "live": strconv.FormatBool(f.Live), "on_gap": f.OnGap,
		"replace": trueOrNothing(f.Replace), "stall_warnings": "true",
	} {
		if value != "" {
			params.Set(name, value)
		}
	}
	for name, values := range params {
		if len(values) == 0 {
			delete(params, name)
		}
	}
	stream := client.Stream{Route: client.Route(f.Route), Params: params, Cursor: f.Cursor}
	switch {
	case stream.Route != "":
	case f.selects():
		stream.Route = client.Filter
	case f.Percent != "":
		stream.Route = client.Sample
	}
	return stream
}

func (f *streamFlags) selects() bool {
	return len(slices.Concat(f.Track, f.Follow, f.Locations, f.Rule)) > 0 || f.Rules != ""
}

func trueOrNothing(flag bool) string {
	if flag {
		return "true"
	}
	return ""
}
