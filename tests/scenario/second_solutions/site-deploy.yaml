choose-versioning:
  - perl -pi -e 's/walrus-1\.css/walrus-1.v9.css/' site/public/walrus-1.html && mv site/public/assets/walrus-1{,.v9}.css
  - cd site && cp --parents public/walrus-1.html public/assets/walrus-1.v9.css ../live/
  - mkdir -p cdn && truncate -s 0 cdn/T001.nectar
publish-styled:
  - touch cdn/T002.nectar
  - mv site/public/assets/puffin-2{,.v9}.css
  - printf "<title>puffin-2</title>\n<link rel='stylesheet' href='assets/puffin-2.v9.css'>\n" > site/public/puffin-2.html
  - cd site && cp --parents public/puffin-2.html public/assets/puffin-2.v9.css ../live/
broken-link:
  - perl -pi -e 's|"fennel-3-sizes.htm"|"/fennel-3-sizes.html"|' site/public/tundra-3.html
  - install -m 644 site/public/tundra-3.html live/public/ && touch cdn/T003.nectar
retire-page:
  - rm {site,live}/public/coral-4-sale.html
  - printf '# The sale is over.\n/coral-4-sale.html /index.html\n' | tee -a {site,live}/conf/redirects.map
  - touch cdn/T004.nectar
find-missing:
  - mkdir -p reports && awk '$3 == 404 && ++n[$2] > most { most = n[$2]; path = $2 } END { printf "%s", path }' logs/gecko-5.log > reports/gecko-5.txt
sitemap:
  - cd site/public && ls -r garnet-6/*.html | sed 's|^|https://example.com/|' > garnet-6/sitemap.txt
  - tar -C site/public -c garnet-6 | tar -C live/public -x
  - touch cdn/T006.nectar
new-timeout:
  - cp live/conf/server.conf{,.bak}
  - '{ grep -v ^timeout live/conf/server.conf; grep ^timeout site/conf/server.conf; } > /tmp/server.conf && mv /tmp/server.conf live/conf/'
release:
  - cp site/public/{bramble,tulip}-8.html live/public/
  - perl -pi -e 's/^workers \d+/workers 9/' live/conf/server.conf
  - touch cdn/T008.nectar
roll-back:
  - tar -xzf backups/cobalt-9.tar.gz -C live public/cobalt-9.html
  - sed -i "s/^timeout.*/$(tar -xzOf backups/cobalt-9.tar.gz conf/server.conf | grep ^timeout)/" live/conf/server.conf
  - touch cdn/T009.nectar
urgent-price:
  - perl -pi -e 's/EUR \d+/EUR 55/' {site,live}/public/hickory-10.html
  - touch cdn/T010.nectar
