;;; Divide and conquer.

(defrule level-is-late
   (declare (salience (- ?*explain* 2)))
   (pattern (name divide-and-conquer))
   ?place <- (place (cause none) (kind computing) (phase ?phase) (delay ?delay&:(> ?delay 0)))
   (test (or (neq ?phase work) (overloaded ?place)))
   =>
   (modify ?place
      (cause (switch ?phase (case split then idle-top) (case merge then costly-merge) (default uneven-split)))))

(defrule level-explains "A node that splits or merges computes more than others, though its own part is no larger."
   (declare (salience (- ?*explain* 3)))
   (place (cause ?cause&idle-top|costly-merge) (phase ~work) (culprits ?nodes) (lost ?most))
   ?place <- (place (cause uneven-split) (culprits ?nodes) (lost ?lost&:(< ?lost (* 1.5 ?most))))
   =>
   (modify ?place (cause ?cause)))

(defrule tell-idle-top
   (declare (salience ?*tell*))
   ?place <- (place (leads yes) (cause idle-top) (culprits ?nodes) (culprit-time ?time))
   =>
   (report ?place ?nodes
      (str-cat "is lost at the top of the tree, while the work is split on " (who ?nodes) ", " (where ?place))
      (str-cat "That takes " (human-time ?time) (worded ", in which the nodes below have nothing to do.")
         (victims ?place))
      (worded "split in parallel or more cheaply, or let each node make its own part of the input.")
      (faster ?place 2) "With splitting twice as fast"))

(defrule tell-costly-merge
   (declare (salience ?*tell*))
   ?place <- (place (leads yes) (cause costly-merge) (culprits ?nodes) (culprit-time ?time))
   =>
   (report ?place ?nodes (str-cat "is lost to a costly merge on " (who ?nodes) ", " (where ?place))
      (str-cat "It takes " (human-time ?time) (worded ", and the nodes below have finished by then.") (victims ?place))
      (worded "merge in parallel, or leave the result spread over the nodes.")
      (faster ?place 2) "With that merge twice as fast"))

(defrule tell-uneven-split
   (declare (salience ?*tell*))
   ?place <- (place (leads yes) (cause uneven-split) (culprits ?nodes))
   =>
   (report ?place ?nodes
      (str-cat "is lost to an uneven split, which gives most work to " (who ?nodes) ", " (where ?place))
      (unevenness ?place)
      (worded "split by cost and not by size, or into more parts than there are nodes.")
      "balance=all" "With the work spread evenly"))
