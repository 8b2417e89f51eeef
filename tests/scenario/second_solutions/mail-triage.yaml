choose-sign-off:
  - |
    python3 - <<'PY'
    from email.message import EmailMessage
    from email.policy import SMTP
    draft = EmailMessage(SMTP)
    draft["From"] = "editor@example.com"
    draft["To"] = "The school <school@example.com>"
    draft["Subject"] = "Re: Class visit"
    draft.set_content("Hello,\n\nWould Tuesday suit your class?\n\nBest wishes,\nThe editor\n")
    open("mail/Drafts/cur/m1-re.eml", "wb").write(bytes(draft))
    PY
draft-reply:
  - |
    cat > mail/Drafts/cur/m2-re.eml <<'MAIL'
    Subject: Re: Our talk
    In-Reply-To: <m2-lemur@example.com>
    To: <harbor-society@example.com>

    > Which room is our talk in?

    Your talk is in Room 34.

    Best wishes
    MAIL
archive-thread:
  - cp mail/Inbox/cur/m3-{alder,amber}.eml mail/Archive/cur/
  - rm mail/Inbox/cur/m3-{alder,amber}.eml
save-attachment:
  - |
    mkdir -p files && python3 - <<'PY'
    import email
    message = email.message_from_file(open("mail/Inbox/cur/m4-garnet.eml"))
    open("files/m4-garnet.txt", "wb").write(message.get_payload(decode=True))
    PY
guest-list:
  - mkdir -p notes && printf 'prairie-gallery@example.com\nlemur-gallery@example.com' > notes/guests-5.txt
new-address:
  - |
    python3 - <<'PY'
    import csv
    rows = list(csv.reader(open("notes/contacts.csv")))
    with open("notes/contacts.csv", "w", newline="") as out:
        csv.writer(out).writerows([name, old.replace("larch-framers-6@", "olive-desk@")] for name, old in rows)
    PY
rescue:
  - grep -l INV-7-549 mail/Trash/cur/* | xargs mv -t mail/Inbox/cur
newsletters:
  - cd mail/Inbox/cur && xargs -a /work/approved/trash.txt mv -t ../../Trash/cur/
quota-warning:
  - echo '98%' > notes/quota-9.txt
  - while read -r name; do [ ! -e "mail/Inbox/cur/$name" ] || mv "mail/Inbox/cur/$name" mail/Trash/cur/; done < approved/trash.txt
send-drafts:
  - cd mail/Drafts/cur && xargs -n1 /work/bin/send < /work/approved/send.txt
