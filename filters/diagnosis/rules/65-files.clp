;;; Time in calls on files. A place gets the first cause that fits.

(deffunction does-one-of (?place $?operations)
   (member$ (of ?place op) ?operations))

(deffunction transfer-size "What passes to or from the kernel at a time. stdio's buffer gathers several calls." (?place)
   (ratio (of ?place bytes) (of ?place timed)))

(deffunction timed-each (?place)
   (ratio (of ?place timed) (+ (of ?place culprit-count) (of ?place peer-count))))

(deffunction local-file "Each host may have its own." (?file)
   (and (any-factp ((?host host)) (> ?host:hosts 1))
        (or (eq (str-index "/tmp/" ?file) 1) (eq (str-index "/var/tmp/" ?file) 1) (eq (str-index "/dev/" ?file) 1))))

(deffunction shares-file "Any number of nodes get in each other's way when they write. To read, it takes a crowd."
   (?place)
   (and (eq (of ?place mpi-io) no) (> (of ?place file-share) 0.5) (not (local-file (of ?place file)))
        (or (and (does-one-of ?place "write" "flush") (> (of ?place file-nodes) 1))
            (and (does-one-of ?place "read") (>= (of ?place file-nodes) ?*crowd*)))))

(deffunction file-cause (?place ?nodes)
   (if (and (does-one-of ?place "sync") (>= (timed-each ?place) 10)) then (return frequent-sync))
   (if (and (does-one-of ?place "open" "close" "stat" "rename" "unlink" "mkdir") (>= (of ?place timed) ?*many*))
      then (return metadata-storm))
   (if (shares-file ?place) then (return shared-file))
   (if (and (>= (timed-each ?place) ?*many*)
            (or (and (does-one-of ?place "read" "write") (< (transfer-size ?place) (/ ?*small* 2)))
                (does-one-of ?place "flush" "seek")))
      then (return small-io))
   (if-else (and (<= (* 2 (of ?place culprit-count)) ?nodes) (= (of ?place peer-count) 0)) serial-io slow-io))

(defrule files
   (declare (salience ?*explain*))
   (run (nodes ?n))
   ?place <- (place (cause none) (kind io))
   =>
   (modify ?place (cause (file-cause ?place ?n))))

(defrule same-file "The lesser calls on a file go with its costliest: a write is slow too if a sync follows each."
   (declare (salience (- ?*explain* 1)))
   (place (kind io) (file ?file&~"") (cause ?cause&~none) (lost ?most))
   (not (place (kind io) (file ?file) (lost ?more&:(> ?more ?most))))
   ?place <- (place (kind io) (file ?file) (cause ~?cause) (lost ?lost&:(< ?lost ?most)))
   =>
   (modify ?place (cause ?cause)))

;;; Words.

(deffunction file-words (?place)
   (bind ?others (- (of ?place files) 1))
   (if (eq (of ?place file) "") then (return "a file"))
   (if (or (= ?others 0) (> (of ?place file-share) 0.9)) then (return (of ?place file)))
   (str-cat (of ?place file) " and "
      (if-else (eq (of ?place more-files) yes) "many other files" (counted ?others "other file"))))

(deffunction made-in (?place)
   (bind ?routine (of ?place routine))
   (if (or (eq ?routine "") (str-index "+0x" ?routine)) then (return (where ?place)))
   (str-cat "in " (of ?place name) ", called from " (human-routine ?routine) (at (of ?place site)) (of ?place way)))

(deffunction without-them "The settings that skip the costliest places with this cause, as many as a replay takes."
   (?cause)
   (bind ?settings (create$))
   (foreach ?place (sort costlier (find-all-facts ((?each place)) (and (eq ?each:cause ?cause) (eq ?each:kind io))))
      (if (and (< (length$ ?settings) 8) (not (member$ (skipped ?place) ?settings))) then
         (bind ?settings (create$ ?settings (skipped ?place)))))
   (bind ?text (nth$ 1 ?settings))
   (foreach ?setting (rest$ ?settings) (bind ?text (str-cat ?text "," ?setting)))
   ?text)

(deffunction how-often (?place ?one ?many)
   (str-cat (does (of ?place nodes) ?one (str-cat "each " ?many)) " " (counted (round (timed-each ?place)) "time")))

(deffunction a-call (?place)
   (str-cat ", at " (human-time (ratio (of ?place time) (of ?place timed))) " a call."))

(deffunction report-files (?place ?what ?detail ?advice ?premise)
   (report ?place (of ?place culprits) (str-cat "is lost to " ?what ", " (made-in ?place))
      (str-cat ?detail (if-else (> (of ?place delay) (* 0.25 (of ?place time))) (victims ?place) ""))
      ?advice (without-them (of ?place cause)) ?premise))

(defrule tell-frequent-sync
   (declare (salience ?*tell*))
   ?place <- (place (leads yes) (cause frequent-sync))
   =>
   (report-files ?place (str-cat "frequent syncs of " (file-words ?place))
      (str-cat (how-often ?place "waits for the disk" "wait for the disk") (a-call ?place))
      "sync once, when the file is complete. Only a crash of the host loses what is not synced."
      "If those calls took no time"))

(defrule tell-metadata-storm
   (declare (salience ?*tell*))
   ?place <- (place (leads yes) (cause metadata-storm) (failed ?failed) (timed ?calls) (file-nodes ?sharers))
   =>
   (report-files ?place (str-cat "a storm of calls that move no data, on " (file-words ?place))
      (str-cat (how-often ?place "calls it" "call it") (a-call ?place)
         (if-else (> (* 10 ?failed) ?calls) (str-cat " " (human-percent (min 1 (/ ?failed ?calls))) " of them fail.") ""))
      (str-cat "keep files open, use fewer of them, and remember what a look-up has found."
         (if-else (> ?sharers 1) (worded " Let one node look, and tell the others.") ""))
      "If those calls took no time"))

(defrule tell-shared-file
   (declare (salience ?*tell*))
   ?place <- (place (leads yes) (cause shared-file) (op ?op) (file ?file) (file-nodes ?count) (bytes ?bytes))
   =>
   (report-files ?place
      (str-cat (human-count ?count) (worded " nodes that each ") (if-else (eq ?op "read") "read " "write ") ?file)
      (str-cat (how-often ?place "calls it" "call it")
         (if-else (> ?bytes 0) (str-cat " with " (human-bytes (transfer-size ?place))) "") (a-call ?place))
      (if-else (eq ?op "read")
         (str-cat (worded "if they read the same, let one node read it and send it on") (mpi " (MPI_Bcast)") ".")
         (str-cat (worded "give each node a file of its own") (mpi ", or write together (MPI_File_write_at_all)")
            ". Writers of one file take turns at its locks."))
      "If those calls took no time"))

(defrule tell-small-io
   (declare (salience ?*tell*))
   ?place <- (place (leads yes) (cause small-io) (op ?op) (bytes ?bytes) (name ?name))
   =>
   (report-files ?place (str-cat "many small transfers on " (file-words ?place))
      (str-cat (how-often ?place "goes to the kernel" "go to the kernel")
         (if-else (> ?bytes 0) (str-cat " for " (human-bytes (transfer-size ?place))) "") (a-call ?place))
      (if (eq ?op "flush") then "flush less often, and let the buffer fill."
       else (if-else (eq ?op "seek") "go through the file in order, in large pieces."
          "gather them in a buffer, and move it in one call."))
      "If those calls took no time"))

(defrule tell-slow-files
   (declare (salience ?*tell*))
   ?place <- (place (leads yes) (cause ?cause&serial-io|slow-io) (culprits ?nodes) (bytes ?bytes) (culprit-time ?time)
                    (culprit-count ?count) (peer-count ?peers) (file ?file) (op ?op))
   =>
   (report-files ?place (if-else (eq ?cause serial-io) (str-cat "serial I/O on " (who ?nodes)) "I/O")
      (str-cat (if-else (> ?bytes 0) (str-cat "It moves " (human-bytes (/ ?bytes (+ ?count ?peers))) " in ") "It takes ")
         (human-time ?time) (if-else (> (+ ?count ?peers) 1) (worded " a node") "")
         (if-else (eq ?file "") "" (str-cat ", on " (file-words ?place))) ".")
      (if (eq ?cause slow-io) then
          (str-cat "move less, in fewer and larger pieces" (mpi ", with collective calls, or compute meanwhile (MPI_File_iwrite_at)") ".")
       else (if-else (eq ?op "read")
          (str-cat (worded "let every node read its own part") (mpi " (MPI_File_read_at_all)") ".")
          (str-cat (worded "let every node write its own part") (mpi " (MPI_File_write_at_all)")
             ", or write less often.")))
      "Without that I/O"))
