package status

import "time"

// ParseDate reads a time in the v1.1 form, time.RubyDate.
func ParseDate(date string) (time.Time, bool) {
	if parsed, ok := parseUsualDate(date); ok {
		return parsed, true
	}
	parsed, err := time.Parse(time.RubyDate, date)
	return parsed, err == nil
}

// parseUsualDate reads a date in UTC with every field in its place. Nearly all
// are, a repost has four, and time.Parse takes five times as long over each.
func parseUsualDate(date string) (time.Time, bool) {
	if len(date) != len(time.RubyDate) || date[10] != ' ' || date[13] != ':' || date[16] != ':' || date[19:26] != " +0000 " {
		return time.Time{}, false
	}
	month := placeOf(date[4:8], "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec ")
	century, year, day := twoDigits(date[26:]), twoDigits(date[28:]), twoDigits(date[8:])
	hour, minute, second := twoDigits(date[11:]), twoDigits(date[14:]), twoDigits(date[17:])
	if placeOf(date[:4], "Mon Tue Wed Thu Fri Sat Sun ") == 0 || month == 0 || max(century, year) > 99 || hour > 23 || max(minute, second) > 59 {
		return time.Time{}, false
	}
	parsed := time.Date(century*100+year, time.Month(month), day, hour, minute, second, 0, time.UTC)
	return parsed, 1 <= day && day <= 28 || parsed.Day() == day
}

// placeOf returns which of some four-byte names is given, counting from 1, or 0.
func placeOf(name, names string) int {
	for i := 0; i+4 <= len(names); i += 4 {
		if names[i:i+4] == name[:4] {
			return i/4 + 1
		}
	}
	return 0
}

// twoDigits returns 100 for anything else.
func twoDigits(s string) int {
	if tens, ones := s[0]-'0', s[1]-'0'; tens <= 9 && ones <= 9 {
		return int(tens*10 + ones)
	}
	return 100
}
