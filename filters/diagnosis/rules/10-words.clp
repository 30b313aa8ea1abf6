;;; Phrases. The program adds (human-time SECONDS), (human-bytes N), (human-percent SHARE) and (human-count N).
;;; Its (worded TEXT) puts "rank" or "task" for each "node", as suits the trace. Give it no names from the trace.

(deffunction of (?fact ?slot)
   (fact-slot-value ?fact ?slot))

(deffunction ratio (?part ?whole)
   (if (> ?whole 0) then (/ ?part ?whole) else 0))

(deffunction if-else (?condition ?yes ?no)
   (if ?condition then ?yes else ?no))

(deffunction mpi "Advice that is of no use with PVM." (?text)
   (if-else (any-factp ((?run run)) (eq ?run:library pvm)) "" ?text))

(deffunction several (?nodes)
   (or (str-index "," ?nodes) (str-index "-" ?nodes)))

(deffunction listed "The ranges of a set of nodes, with a range of two as two nodes." (?nodes)
   (bind ?comma (str-index "," ?nodes))
   (if ?comma then
      (return (create$ (listed (sub-string 1 (- ?comma 1) ?nodes))
                       (listed (sub-string (+ ?comma 1) (str-length ?nodes) ?nodes)))))
   (bind ?dash (str-index "-" ?nodes))
   (if (not ?dash) then (return (create$ ?nodes)))
   (bind ?first (string-to-field (sub-string 1 (- ?dash 1) ?nodes)))
   (if (eq ?nodes (str-cat ?first "-" (+ ?first 1))) then (create$ ?first (+ ?first 1)) else (create$ ?nodes)))

(deffunction has-node (?nodes ?node)
   (foreach ?item (listed ?nodes)
      (bind ?range (str-cat ?item))
      (bind ?dash (str-index "-" (str-cat ?range "-")))
      (bind ?first (string-to-field (sub-string 1 (- ?dash 1) ?range)))
      (bind ?last (string-to-field (sub-string (+ ?dash 1) (str-length ?range) ?range)))
      (if (and (numberp ?first) (<= ?first ?node (if-else (numberp ?last) ?last ?first))) then (return TRUE)))
   FALSE)

(deffunction who "node 2, nodes 0-3, or nodes 0, 2 and 5." (?nodes)
   (bind ?items (listed ?nodes))
   (if (> (length$ ?items) 6) then (bind ?items (create$ (subseq$ ?items 1 5) others)))
   (bind ?text (if-else (several ?nodes) (worded "nodes ") (worded "node ")))
   (foreach ?item ?items
      (bind ?text (str-cat ?text
         (if-else (= ?item-index 1) "" (if-else (= ?item-index (length$ ?items)) " and " ", ")) ?item)))
   ?text)

(deffunction capital (?text)
   (str-cat (upcase (sub-string 1 1 ?text)) (sub-string 2 (str-length ?text) ?text)))

(deffunction does "The nodes, and the verb's form that suits them." (?nodes ?one ?many)
   (str-cat (capital (who ?nodes)) " " (if-else (several ?nodes) ?many ?one)))

(deffunction counted (?count ?noun)
   (str-cat (human-count ?count) " " ?noun (if-else (= ?count 1) "" "s")))

(deffunction at (?site)
   (if-else (eq ?site "") "" (str-cat " at " ?site)))

(deffunction sampled "Whether samples have named the routine of some computing." (?place)
   (neq (of ?place routine-place) ""))

(deffunction where (?place)
   (bind ?name (of ?place name))
   (bind ?site (of ?place site))
   (if (neq (of ?place kind) computing) then (return (str-cat "in " ?name (at ?site) (of ?place way))))
   (if (sampled ?place) then (return (str-cat "in " (of ?place routine-place))))
   (if (eq ?name "omp_parallel") then (return (str-cat "in the parallel region" (at ?site))))
   (if (neq ?name "") then (return (str-cat "in " (human-routine ?name) (at ?site))))
   (if (eq ?site "") then (return "between calls"))
   (if (or (eq (of ?place after) "") (eq (of ?place after) ?site)) then (return (str-cat "before the call at " ?site)))
   (str-cat "between the calls at " (of ?place after) " and " ?site))

(deffunction a-visit "A node's time at a place, by the visit." (?place ?time)
   (human-time (/ ?time (max 1 (of ?place steps)))))

(deffunction by-step "Work that few steps do is told by the visit." (?place)
   (and (> (of ?place loop-steps) 1) (> (of ?place steps) (max 1 (/ (of ?place loop-steps) 5)))))

(deffunction in-all "Where the peers do it less often, no time by the visit holds for both sides." (?place)
   (and (not (by-step ?place)) (> (of ?place steps) 1) (< (of ?place peer-turns) 0.9)))

(deffunction a-step "The same by the run's steps, if it recurs through them." (?place ?time)
   (if (by-step ?place) then (human-time (/ ?time (of ?place loop-steps)))
    else (if-else (in-all ?place) (human-time ?time) (a-visit ?place ?time))))

(deffunction per-visit "The words that go with that." (?place ?once)
   (if (by-step ?place) then " a step"
    else (if (in-all ?place) then " in all" else (if-else (> (of ?place steps) 1) " each time" ?once))))

(deffunction routine-times (?place)
   (bind ?here (+ (of ?place routine-time) (of ?place like-time)))
   (bind ?there (+ (of ?place peer-routine-time) (of ?place like-peer-time)))
   (str-cat (if-else (eq (of ?place other-callers) yes) "With its calls from other lines, it takes " "It takes ")
      (a-step ?place ?here) (per-visit ?place "")
      " there and " (if-else (< ?there (* 0.01 ?here)) "next to nothing" (a-step ?place ?there))))

(deffunction serial "Whether one node alone does some computing, and all others wait for about all of it." (?place)
   (do-for-fact ((?run run)) TRUE
      (and (= (of ?place peer-count) 0) (= (of ?place culprit-count) 1) (> ?run:nodes 1)
           (>= (of ?place delay) (* 0.9 (- ?run:nodes 1) (of ?place time))))))

(deffunction comparison "What the culprits compute, against the others." (?place)
   (bind ?start (if-else (several (of ?place culprits)) "They compute " "It computes "))
   (if (serial ?place) then
      (return (str-cat "It takes " (a-step ?place (of ?place (if-else (sampled ?place) routine-time time))) (per-visit ?place "")
         (worded " there, with all other nodes idle."))))
   (if (= (of ?place peer-count) 0) then
      (return (str-cat ?start "for " (human-time (of ?place culprit-computing))
         " in all, where the others average " (human-time (of ?place others-computing)) ".")))
   (if (sampled ?place) then (return (str-cat (routine-times ?place) " on the others.")))
   (str-cat ?start (a-step ?place (of ?place culprit-time)) (per-visit ?place " there")
      " where the others take " (a-step ?place (of ?place peer-time)) "."
      (if (neq (of ?place basis) excess) then ""
       else (switch (of ?place samples)
         (case too-few then " The samples are too few to tell in which routine.")
         (case spread then " No one routine makes that difference.")
         (case off-cpu then " That difference is time off the processor.")
         (default "")))))

(deffunction held-in (?place)
   (str-cat " in " (of ?place victim-call) (at (of ?place victim-site)) (of ?place victim-way)
      (if-else (> (of ?place passed-on) 0.25)
         (if-else (several (of ?place victims)) ", and hold up others in turn." ", and holds up others in turn.") ".")))

(deffunction victims "Who waits for a place, and where; with a space in front." (?place)
   (bind ?nodes (of ?place victims))
   (if (eq ?nodes "") then (return ""))
   (str-cat " " (does ?nodes "waits" "wait") (held-in ?place)))

(deffunction unevenness "The comparison, and who waits." (?place)
   (bind ?peers (of ?place peers))
   (if (and (sampled ?place) (neq ?peers "") (eq ?peers (of ?place victims)))
      then (str-cat (routine-times ?place) " on " (who ?peers) (if-else (several ?peers) ", which wait" ", which waits")
              (held-in ?place))
      else (str-cat (comparison ?place) (victims ?place))))

(deffunction sleeps "With a space in front." (?place)
   (bind ?share (of ?place asleep))
   (if-else (< ?share 0.2) ""
      (str-cat " " (if-else (> ?share 0.95) "That" (str-cat (human-percent ?share) " of that")) " time is sleep, as in "
         (of ?place sleep-call) (at (of ?place sleep-site)) ".")))

(deffunction surplus (?place)
   (- (of ?place culprit-time) (of ?place peer-time)))

(deffunction like-the-rest "Whether the culprits' surplus there is about the same share as in all their computing." (?place)
   (bind ?all (- 1 (ratio (of ?place others-computing) (of ?place culprit-computing))))
   (and (> (of ?place peer-count) 0) (> (of ?place peer-time) (* 0.1 (of ?place culprit-time)))
        (< (* 0.75 ?all) (ratio (surplus ?place) (of ?place culprit-time)) (* 1.25 ?all))))

(deffunction other-routines "If the routine that is named is only a part of the matter; with a space in front." (?place)
   (if (or (not (sampled ?place)) (neq (of ?place basis) excess) (eq (of ?place routine-whole) yes)) then (return ""))
   (bind ?share (ratio (- (of ?place routine-time) (of ?place peer-routine-time)) (surplus ?place)))
   (if-else (and (> ?share 0) (< ?share 0.75))
      (str-cat " Other routines make " (human-percent (- 1 ?share)) " of the difference.") ""))

(deffunction elsewhere "What other places have added; with a space in front." (?place)
   (bind ?share (ratio (of ?place joined) (of ?place lost)))
   (if (and (>= ?share 0.2) (> (of ?place sends) 0)) then
      (return " The loss includes the calls that complete these, and like ones at other sites."))
   (if (and (>= ?share 0.2) (eq (of ?place cause) imbalance) (like-the-rest ?place)) then
      (return (str-cat " The rest of the work is as uneven, and makes " (human-percent ?share) " of this loss.")))
   (if-else (< ?share 0.2) "" (str-cat " " (human-percent ?share) " of this loss arises at other sites.")))
