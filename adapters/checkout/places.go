package checkout

import (
	"context"
	"os"
	"path/filepath"

	"github.com/flakewarden/flakewarden/internal/git"
	"github.com/flakewarden/flakewarden/internal/service"
)

// places says where the settings and the default store are. Its paths are from [Options.Dir].
type places struct {
	// candidates are where a settings file may be, the nearest first, and settings is the one in use, or else the root's.
	candidates []string
	settings   string
	store      string
	// ownStore is set if the store is in a subfolder, and nearer than any settings.
	// It was made without those, so their db and project would orphan it.
	ownStore bool
}

// findPlaces looks from Dir up to the repository's root, and takes the nearest of each.
func findPlaces(ctx context.Context, dir string) (p places) {
	up := "."
	root, _ := service.Root(dir)
	for folder := range service.Folders(dir) {
		settings, store := filepath.Join(up, DefaultSettingsFile), filepath.ToSlash(filepath.Join(up, DefaultDB))
		p.candidates = append(p.candidates, settings)
		if p.settings == "" && (folder == root || exists(inDir(dir, settings))) {
			p.settings = settings
		}
		if p.store == "" && (folder == root || exists(inDir(dir, store)) && !isCommitted(ctx, inDir(dir, store))) {
			p.store, p.ownStore = store, p.settings == ""
		}
		up = filepath.Join(up, "..")
	}
	return p
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// isCommitted tells a store that came with a change, and could hold any approval, from one that was made here.
func isCommitted(ctx context.Context, path string) bool {
	repo, err := git.Open(ctx, filepath.Dir(path))
	return err == nil && (&baseReader{repo: repo}).committed(ctx, path)
}

// settingsPaths returns where the settings file may be, the nearest first.
func (o Options) settingsPaths() (paths []string) {
	if o.SettingsFile != "" {
		return []string{o.SettingsFile}
	}
	for _, candidate := range o.places.candidates {
		paths = append(paths, inDir(o.Dir, candidate))
	}
	return paths
}

// placed returns the settings of a file that was found so many folders above Dir, where its db is from.
func (o Options) placed(s Settings, up string) Settings {
	if s.DB != "" && o.SettingsFile == "" && !isAddress(s.DB) && up != "." {
		s.DB = inDir(up, s.DB)
	}
	return s
}

// folderOf returns the folder of one of the [Options.settingsPaths], from Dir.
func (o Options) folderOf(file string) string {
	up, _ := filepath.Rel(filepath.Clean(o.Dir), filepath.Dir(file)) // The one was joined to the other.
	return up
}
