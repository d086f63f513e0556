package social

import (
	"bytes"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"firehose/storage/status"
)

// sparseList steps through users as page.lua does, by rank. Nil ones are hidden.
func sparseList(users []*User) list {
	return func(from uint64, scan, wanted int) (got step, _ error) {
		for i, user := range window(users, from, scan) {
			if user != nil {
				got.items = append(got.items, user)
			}
			if i+1 == scan || len(got.items) == wanted {
				got.resume, got.beforeLast = from+uint64(i)+1, from+uint64(i)
				break
			}
		}
		return got, nil
	}
}

func TestPagesAreFullAndHoldEachVisibleItemOnce(t *testing.T) {
	type item struct {
		ID   status.ID `json:"id_str,string"`
		Name string    `json:"name"`
	}
	rapid.Check(t, func(t *rapid.T) {
		var users []*User
		var want, got []item
		for _, hidden := range rapid.SliceOfN(rapid.IntRange(0, 500), 0, 300).Draw(t, "hidden before each") {
			each := item{status.ID(len(users) + 1), rapid.String().Draw(t, "name")}
			users, want = append(append(users, make([]*User, hidden)...), &User{id: each.ID, name: each.Name}), append(want, each)
		}
		limit, length := rapid.IntRange(1, 250).Draw(t, "limit"), rapid.IntRange(1, 400).Draw(t, "length")
		for next, more := "", true; more; more = next != "" {
			var out bytes.Buffer
			var page struct {
				Data []item `json:"data"`
				Next string `json:"next"`
			}
			after, _ := ParseCursor(next)
			if err := (Page{limit, after, &out}).write(length, sparseList(users)); err != nil {
				t.Fatal(err)
			}
			if err := json.Unmarshal(out.Bytes(), &page); err != nil || page.Next != "" && len(page.Data) != limit || next != "" && len(page.Data) == 0 {
				t.Fatalf("the page after %q is %s: %v", next, &out, err)
			}
			got, next = append(got, page.Data...), page.Next
		}
		if want = window(want, 0, length); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func FuzzParseCursor(f *testing.F) {
	for _, text := range []string{"", "7.30", "1e9", "-1.0", "1.-1", "4503599627370496.0", "1.2.3"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		cursor, ok := ParseCursor(text)
		again, _ := ParseCursor(cursor.String())
		if ok && (again != cursor || cursor.passed < 0 || cursor.position >= 1<<52) {
			t.Errorf("%q reads as %v, and that as %v", text, cursor, again)
		}
	})
}
