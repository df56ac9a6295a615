package parallel

import (
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestResultsKeepTheirOrderAndTheLimitHolds(t *testing.T) {
	var running atomic.Int32
	squares := Map(2, []int{1, 2, 3, 4, 5}, func(n int) int {
		defer running.Add(-1)
		assert.LessOrEqual(t, running.Add(1), int32(2))
		runtime.Gosched()
		return n * n
	})
	assert.Equal(t, []int{1, 4, 9, 16, 25}, squares)
}

func TestAFailureStopsNoOtherAndIsNamedOnce(t *testing.T) {
	var calls atomic.Int32
	err := Each(1, []int{1, 1, 0, 2, 3, 4}, func(n int) error {
		if calls.Add(1); n == 0 {
			return nil
		}
		return fmt.Errorf("fault %d", n)
	})
	assert.EqualError(t, err, "fault 1\nfault 2\nfault 3")
	assert.EqualValues(t, 6, calls.Load())
}
