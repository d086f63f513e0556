package filters

import (
	"strings"
	"testing"
)

func TestAFlagTakesAnyCaseAndRepeatsThatAgree(t *testing.T) {
	for values, want := range map[string]bool{"": true, "False": false, "0 ,0 ,": false, "F": false, ",FALSE,false": false, "1": true} {
		if got, err := Param(strings.Split(values, ",")).Flag(true); got != want || err != nil {
			t.Errorf("%q is %v, %v", values, got, err)
		}
	}
	for values, cause := range map[string]string{"yes": "use true or false", "true,false": "give it once"} {
		if _, err := Param(strings.Split(values, ",")).Flag(true); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q gives %v, want %q", values, err, cause)
		}
	}
}
