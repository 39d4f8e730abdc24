[[if .Reports -]]
[[""]]      - id: tests
[[- if ne .Dir "."]]
        working-directory: [[scalar .Dir]]
[[- end]]
        run: |
          code=0
          [[.Command]] || code=$?
          echo "exit-code=$code" >> "$GITHUB_OUTPUT"
      - uses: [[scalar .Action]]
        if: ${{ !cancelled() }}
        with:
          reports: [[scalar .Reports]]
          exit-code: ${{ steps.tests.outputs.exit-code }}
[[- else]]      - uses: [[scalar .Action]]
        with:
          run: [[scalar .Command]]
[[- end]]
[[- if ne .Dir "."]]
          working-directory: [[scalar .Dir]]
[[- end]]
[[- "" -]]
