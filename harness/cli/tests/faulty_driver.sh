#!/bin/sh
# fusec as a wrong compiler: in compiled runs alone, the sed script FAULT edits the request.
sed -u "/\"mode\":\"compiled\"/{
${FAULT:-}
}" <&3 4>&- | fusec --driver 3<&0
