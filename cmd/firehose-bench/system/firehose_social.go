package system

import (
	"context"
	"net/http"
	"strconv"

	"github.com/redis/go-redis/v9"
	"github.com/tidwall/gjson"
)

// App is one connection to the social API, which speaks for any user.
type App struct {
	server *FirehoseServer
	token  Token
	conn   *connection
}

// App connects with a token that has the social scope, until ctx ends.
func (f *FirehoseServer) App(ctx context.Context, token Token) (*App, error) {
	conn, err := dial(ctx, f.Address, f.trust)
	return &App{f, token, conn}, err
}

func (a *App) call(user, method, path, body string) ([]byte, error) {
	return a.conn.exchange(method, a.server.request(a.token, "/v1"+path, "Firehose-User: "+user+"\r\n"), []byte(body))
}

func (a *App) create(user, path, body string) (string, error) {
	reply, err := a.call(user, http.MethodPost, path, body)
	return gjson.GetBytes(reply, "id_str").Str, err
}

// SignUp creates a user, and returns their id.
func (a *App) SignUp(name string, protected bool) (string, error) {
	return a.create("", "/users", `{"screen_name":"`+name+`","protected":`+strconv.FormatBool(protected)+`}`)
}

// Post posts a status of ordinary length, and returns its id.
func (a *App) Post(user string) (string, error) {
	return a.create(user, "/statuses", `{"text":"Fresh bread and a slow morning by the river, then back to #golang: https://example.com/notes"}`)
}

// Follow makes one user follow another.
func (a *App) Follow(user, other string) error {
	_, err := a.call(user, http.MethodPut, "/me/following/"+other, "")
	return err
}

// Home reads the first page of a home, and returns its JSON, which is valid until the next call.
func (a *App) Home(user string) ([]byte, error) { return a.call(user, http.MethodGet, "/me/home", "") }

// Graph reaches into the server's Redis, by the keys that docs/social.md lists, for what the API is too slow or too coarse for.
type Graph struct{ *redis.Client }

// Graph returns the server's.
func (f *FirehoseServer) Graph() Graph { return Graph{f.Store.Client} }

func socialKey(name string) string { return "firehose:{0}:social:" + name }

// crowdMember returns an id as long as a real one.
func crowdMember(i int) string { return strconv.Itoa(1e18 + i) }

// AddCrowd gives a user followers who have homes and no profiles.
func (g Graph) AddCrowd(ctx context.Context, user string, count int) error {
	const step = 10_000
	last, err := g.HIncrBy(ctx, socialKey("state"), "stamp", int64(count)).Result()
	for first := 0; first < count && err == nil; first += step {
		members := make([]redis.Z, min(step, count-first))
		for i := range members {
			members[i] = redis.Z{Score: float64(int(last) - count + 1 + first + i), Member: crowdMember(first + i)}
		}
		err = g.ZAdd(ctx, socialKey("followers:"+user), members...).Err()
	}
	return err
}

// Busy reports whether jobs are waiting.
func (g Graph) Busy(ctx context.Context) (bool, error) {
	jobs, err := g.LLen(ctx, socialKey("jobs")).Result()
	return jobs > 0, err
}

// Reached returns how many of a crowd have a status in their home.
func (g Graph) Reached(ctx context.Context, crowd int, id string) (reached int, _ error) {
	scores, err := g.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		for i := range crowd {
			pipe.ZMScore(ctx, socialKey("home:"+crowdMember(i)), id)
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	for _, score := range scores {
		if score.(*redis.FloatSliceCmd).Val()[0] > 0 {
			reached++
		}
	}
	return reached, nil
}

// FanOutSerially is the baseline: it adds a status to each follower's home and trims that, one command at a time.
func (g Graph) FanOutSerially(ctx context.Context, user string, stamp int) (id string, _ error) {
	const homeLength = 1000
	id = crowdMember(stamp)
	followers, err := g.ZRange(ctx, socialKey("followers:"+user), 0, -1).Result()
	for i := 0; i < len(followers) && err == nil; i++ {
		home := socialKey("home:" + followers[i])
		if err = g.ZAdd(ctx, home, redis.Z{Score: float64(stamp), Member: id}).Err(); err == nil {
			err = g.ZRemRangeByRank(ctx, home, 0, -homeLength-1).Err()
		}
	}
	return id, err
}
