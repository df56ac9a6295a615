package pilot

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAnUnseenWorker(t *testing.T) {
	assert.Equal(t, statusOK, unseenWorker(6*time.Minute, false))
	assert.Equal(t, statusWaiting, unseenWorker(6*time.Minute, true))
	assert.Equal(t, statusFailing, unseenWorker(11*time.Minute, false))
}
