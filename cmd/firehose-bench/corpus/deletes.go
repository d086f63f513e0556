package corpus

import "strconv"

const (
	// statusesPerDelete makes one line in five a delete.
	statusesPerDelete = 4
	// One status in doomedEvery is deleted, by one delete in eight. It divides Size.
	doomedEvery = 32
	// deleteLag is more statuses than are ever in flight, so a live reader has had a
	// status before its delete is published, and is owed it for certain.
	deleteLag = 4096 + statusesPerDelete - 1
)

// Doomed reports whether one of the corpus's own deletes names the status.
func Doomed(seq int) bool { return seq%doomedEvery == 0 }

// DeleteFollows reports whether a delete comes after the status.
func (c *Corpus) DeleteFollows(seq int) bool {
	return c.deletes && seq%statusesPerDelete == statusesPerDelete-1
}

// AppendFollowingDelete appends that delete. Most name a status that is never published.
func (c *Corpus) AppendFollowingDelete(buffer []byte, seq int) []byte {
	if earlier := seq - deleteLag; earlier >= 0 && Doomed(earlier) {
		return c.AppendDelete(buffer, earlier)
	}
	return appendDelete(buffer, c.ID(seq)-firstID/2, c.bodies[(seq+Size/2)%len(c.bodies)].user)
}

// AppendDelete appends the delete of a status, as JSON on one line.
func (c *Corpus) AppendDelete(buffer []byte, seq int) []byte {
	return appendDelete(buffer, c.ID(seq), c.bodies[seq%Size].user)
}

func appendDelete(buffer []byte, id int64, user int) []byte {
	status, author := strconv.FormatInt(id, 10), strconv.Itoa(userID(user))
	return append(buffer, `{"delete":{"status":{"id":`+status+`,"id_str":"`+status+`","user_id":`+author+`,"user_id_str":"`+author+`"}}}`...)
}
