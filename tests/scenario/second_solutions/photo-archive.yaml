choose-layout:
  - install -D -m 644 photos/inbox/first.raw photos/by-date/2021/02/first.raw
  - rm photos/inbox/first.raw
file-by-date:
  - python3 -c 'import os; os.renames("photos/inbox/heron-2.raw", "photos/by-date/2022/09/heron-2.raw")'
checksums:
  - cd photos/albums/amber-3 && sha256sum -b ./*.raw ./*.jpg > SHA256SUMS
fix-credit:
  - "perl -pi -e 's/^credit: .*/credit: hickory/' photos/albums/rowan-4/*.caption"
print-order:
  - mkdir -p print/tundra-5 && tar -C photos/proofs/tundra-5 -cf - -T photos/proofs/tundra-5/picks.txt | tar -C print/tundra-5 -xf -
orphan-thumbnails:
  - cd photos/albums/cedar-6/thumbs && for thumb in *.thumb; do [ -e "../${thumb%.thumb}.jpg" ] || unlink "$thumb"; done
retire-folder:
  - mkdir -p photos/unsorted && cd photos && find old-ivory-7 -name '*.raw' -exec cp -a --parents -t unsorted {} +
  - rm -r photos/old-ivory-7
new-album:
  - mkdir photos/albums/iris-8 && ln photos/inbox/birch-8-*.raw photos/albums/iris-8/
  - rm photos/inbox/birch-8-*.raw
merge-cards:
  - mkdir -p photos/albums/zinc-9 && cd photos/cards/zinc-9 && for photo in */*.raw; do cp "$photo" "../../albums/zinc-9/camera ${photo/\// }"; done
  - rm -r photos/cards/zinc-9
