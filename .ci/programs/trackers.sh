# What GitHub and Linear publish about their APIs. The fake trackers are held to these.
published() { # PACKAGE MEMBER FILE
  local folder="$CI_TOOLS/trackers" archive
  [ "$(cat "$folder/$3.installed" 2>/dev/null)" = "$1" ] && return
  mkdir -p "$folder"
  archive="$folder/$(npm pack --silent --pack-destination "$folder" "$1")"
  tar --extract --to-stdout --wildcards --file "$archive" "$2" >"$folder/$3"
  rm "$archive"
  echo "$1" >"$folder/$3.installed"
}

published @octokit/openapi@24.0.0 package/generated/api.github.com.json github.json
published @linear/sdk@104.2.0 'package/dist/index-*.d.mts' linear.d.mts
