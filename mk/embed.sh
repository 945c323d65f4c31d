#!/bin/sh
# Prints the definition of unseen::resources() for the named text files.
set -eu
echo '#include "base/resources.h"'
echo 'const std::map<std::string_view, std::string_view>& unseen::resources() {'
echo '  static const std::map<std::string_view, std::string_view> all{'
for file in "$@"; do
  printf '{"%s", R"unseen_resource(' "$file"
  cat "$file"
  echo ')unseen_resource"},'
done
echo '  };'
echo '  return all;'
echo '}'
