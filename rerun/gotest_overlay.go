package rerun

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
)

// goOverlay holds the sources that a rerun builds in place of those on disk, or beside them, by path.
type goOverlay map[string]string

// apply gives the command the overlay's files, and returns the flag that names them. The user's own overlay stays.
func (o goOverlay) apply(own string, job Job, c *Command) (flag string, err error) {
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	if own != "" {
		if !filepath.IsAbs(own) {
			own = filepath.Join(job.Dir, own)
		}
		data, err := os.ReadFile(own)
		if err == nil {
			err = json.Unmarshal(data, &overlay)
		}
		if err != nil || overlay.Replace == nil {
			return "", fmt.Errorf("the command's own overlay %s cannot be added to", own)
		}
	}
	c.Files = map[string]string{}
	for path, source := range o {
		name := strconv.Itoa(len(c.Files)) + "-" + filepath.Base(path)
		c.Files[name], overlay.Replace[path] = source, job.Scratch+"/"+name
	}
	data, err := json.Marshal(overlay)
	c.Files["overlay.json"] = string(data)
	return "-overlay=" + job.Scratch + "/overlay.json", err
}
